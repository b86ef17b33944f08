"""Split a file into its audio streams, select a decoder for each, and cut out a span."""

import math
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from timbrel.audio import mpeg, sndfile
from timbrel.audio.containers import (
    OGG_SIGNATURE,
    WAV_SIGNATURES,
    check_container_size,
    find_ogg_streams,
    is_placeholder_size,
    is_vorbis_only,
    iterate_chunks,
)
from timbrel.audio.conversion import DecodedBlock, check_duration, check_rate
from timbrel.audio.inputs import find_bytes, get_size, read_bytes, slice_file, spool_input
from timbrel.errors import TimbrelError

# Takes start_s and end_s, relative to its stream. Yields blocks from the start of the stream to
# at least end_s, in which samples before start_s may be zeros.
type Decoder = Callable[[float, float], Iterator[DecodedBlock]]

_FLAC_SIGNATURE = b"fLaC\0\0\0\x22"  # with the header of the STREAMINFO block
_MAX_SCANNED_BYTES = 1 << 26  # searching a larger file would dominate the time to read a span
_WAV_MPEG_TAGS = (0x50, 0x55)
_WAV_VORBIS_TAGS = (0x674F, 0x676F)  # the modes whose data chunk holds a whole Ogg stream
_UNREADABLE_MESSAGE = "unreadable: not audio in a supported format; save it as WAV or FLAC"


def decode_span(path: Path, start_s: float, end_s: float) -> Generator[DecodedBlock]:
    """Yield the samples of ``path`` from ``start_s`` to ``end_s``, or to its end for NaN.

    The first block has the rate of the first stream, and may be empty.
    """
    end_s = math.inf if math.isnan(end_s) else end_s
    if not 0 <= start_s <= end_s:
        raise TimbrelError(
            f"the span from {start_s} to {end_s} s must run forwards, from 0 or later"
        )
    with spool_input(path) as regular_path:
        try:
            with regular_path.open("rb", buffering=0) as file:
                decoders = _iterate_decoders(slice_file(file, 0))
                yield from _slice_streams(decoders, start_s, end_s)
        except OSError as error:
            raise TimbrelError(f"unreadable: {error.strerror}") from error


def _slice_streams(
    decoders: Iterator[Decoder], start_s: float, end_s: float
) -> Iterator[DecodedBlock]:
    """Yield the part from ``start_s`` to ``end_s`` of the concatenated output of ``decoders``."""
    rate_hz, position, origin_s = 0, 0, 0.0  # position counts frames since the rate last changed
    position_s = 0.0
    for decode_stream in decoders:
        for block in decode_stream(start_s - position_s, end_s - position_s):
            is_first = not rate_hz
            if block.rate_hz != rate_hz:
                check_rate(block.rate_hz)
                rate_hz, position, origin_s = block.rate_hz, 0, position_s
            block_end = position + len(block.samples)
            start, stop = (
                round(min(max((time_s - origin_s) * rate_hz, position), block_end)) - position
                for time_s in (start_s, end_s)
            )
            position, position_s = block_end, origin_s + block_end / rate_hz
            check_duration(position_s)
            if start < stop or is_first:
                yield DecodedBlock(block.samples[start:stop], rate_hz)
            if position_s >= end_s:
                return
    if not rate_hz:
        raise TimbrelError(_UNREADABLE_MESSAGE)


def _iterate_decoders(file: BinaryIO) -> Iterator[Decoder]:
    """Yield a decoder for each of the consecutive streams in ``file``, whatever its name."""
    offset: int | None = 0
    while offset is not None:
        offset = mpeg.skip_id3_tags(file, offset)
        part = slice_file(file, offset)
        signature = read_bytes(part, 0, 4)
        check_container_size(part)
        if signature == OGG_SIGNATURE:
            yield from _iterate_ogg_decoders(part, require_end=True)
        elif mpeg.has_frame_header(part):
            yield from _iterate_mpeg_decoders(part)
        elif signature in WAV_SIGNATURES:
            yield from _iterate_wav_decoders(part)
        elif signature == _FLAC_SIGNATURE[:4] and get_size(part) <= _MAX_SCANNED_BYTES:
            # libFLAC cannot seek in a stream that another follows.
            stop = _find_joined_file(part, signature)
            yield from _iterate_probed_decoders(slice_file(part, 0, stop))
        else:
            yield from _iterate_probed_decoders(part)
        next_offset = _find_joined_file(part, signature)
        offset = None if next_offset is None else offset + next_offset


def _find_joined_file(file: BinaryIO, signature: bytes) -> int | None:
    """Return the offset of a second FLAC or WAV file that was appended to ``file``, or None."""
    if signature == _FLAC_SIGNATURE[:4]:
        return find_bytes(file, _FLAC_SIGNATURE, 1)
    if signature == b"RIFF":
        for chunk in iterate_chunks(file):
            if chunk.identifier == b"RIFF" and read_bytes(file, chunk.offset, 4) == b"WAVE":
                return chunk.offset - 8
    return None


def _iterate_wav_decoders(file: BinaryIO) -> Iterator[Decoder]:
    format_tag, chunks = None, iterate_chunks(file)
    for chunk in chunks:
        if chunk.identifier == b"fmt ":
            format_tag = int.from_bytes(read_bytes(file, chunk.offset, 2), "little")
        elif chunk.identifier == b"data":
            break
    else:
        yield from _iterate_probed_decoders(file)
        return
    is_unsized = is_placeholder_size(chunk.size)
    if not chunk.size and chunk.offset < get_size(file):
        # A recorder that was interrupted leaves the size at 0, with samples after the header.
        next_chunk = next(chunks, None)
        is_unsized = not (
            next_chunk
            and next_chunk.identifier.strip().isalnum()
            and next_chunk.end <= get_size(file)
        )
    payload = slice_file(file, chunk.offset, None if is_unsized else chunk.end)
    if format_tag in _WAV_MPEG_TAGS:
        yield from _iterate_mpeg_decoders(payload)
    elif format_tag in _WAV_VORBIS_TAGS:
        # The chunk size shows truncation; these encoders often omit the end-of-stream flag.
        yield from _iterate_ogg_decoders(payload, require_end=False)
    elif is_unsized and (not chunk.size or get_size(payload) > chunk.size):
        yield from _iterate_ffmpeg_decoders(file, "wav", ignore_length="1")
    else:
        yield from _iterate_probed_decoders(file)


def _iterate_ogg_decoders(file: BinaryIO, *, require_end: bool) -> Iterator[Decoder]:
    for start, stop in find_ogg_streams(file, require_end=require_end):
        link = slice_file(file, start, stop)
        # FFmpeg gives a Vorbis stream that fits in one page, such as a note, the wrong length.
        if is_vorbis_only(link) and (sound_file := sndfile.open_sound_file(link)) is not None:
            with sound_file:
                yield partial(sndfile.decode_sound_file, sound_file)
        else:
            yield from _iterate_ffmpeg_decoders(link, "ogg")


def _iterate_mpeg_decoders(file: BinaryIO) -> Iterator[Decoder]:
    for start, stop in mpeg.find_mpeg_streams(file):
        # The first frame gives the stream's parameters, so FFmpeg need not analyse more.
        yield from _iterate_ffmpeg_decoders(slice_file(file, start, stop), "mp3", probesize="32")


def _iterate_probed_decoders(file: BinaryIO) -> Iterator[Decoder]:
    if (sound_file := sndfile.open_sound_file(file)) is not None:
        with sound_file:
            yield partial(sndfile.decode_sound_file, sound_file)
    else:
        yield from _iterate_ffmpeg_decoders(file, None)


def _iterate_ffmpeg_decoders(
    file: BinaryIO, format_name: str | None, **options: str
) -> Iterator[Decoder]:
    from timbrel.audio import ffmpeg  # loading PyAV takes longer than decoding a short file

    with ffmpeg.open_container(file, format_name, **options) as container:
        if container is not None:
            yield partial(ffmpeg.decode_container, container)
            return
    if format_name is None:  # an MP3 may begin with padding, or inside a frame
        yield from _iterate_mpeg_decoders(file)
    else:
        raise TimbrelError(_UNREADABLE_MESSAGE)
