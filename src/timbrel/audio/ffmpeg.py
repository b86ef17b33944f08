"""Decode compressed audio with FFmpeg, through PyAV. Importing this module loads PyAV."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from timbrel.audio.containers import create_truncation_error
from timbrel.audio.conversion import BLOCK_FRAMES, DecodedBlock, create_zero_block
from timbrel.audio.inputs import open_native_file
from timbrel.errors import TimbrelError

# Only self-contained formats: playlists and scripts, such as hls and concat, name other inputs.
_PROBED_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mpeg,mpegts,tta,w64,wav,wv"
)
_MPEG_CODECS = {"mp1", "mp2", "mp3"}
_CONSTANT_FRAME_CODECS = _MPEG_CODECS | {"aac", "ac3", "alac", "amr_nb", "amr_wb", "eac3"}
_EXACT_DURATION_FORMATS = {"flac", "ogg", "wav", "wv"}  # packet durations count samples
_MAX_MEMORY_BYTES = 1 << 25
_LEADING_FRAME_COUNT = 4  # decoded before any packet is skipped, to pass the encoder delay
_PREROLL_PACKET_COUNT = 500  # decoded before a span, so that the decoder's state converges
# These decoders synthesise noise from a random state that depends on every earlier packet. With
# this preroll, a span in the first two minutes has the same noise as the whole file.
_NOISE_CODECS, _NOISE_PREROLL_PACKET_COUNT = {"aac", "ac3", "eac3"}, 6_000


@contextmanager
def open_container(
    file: BinaryIO, format_name: str | None = None, **options: str
) -> Iterator[InputContainer | None]:
    """Open ``file`` with the demuxer ``format_name``, or a probed one; yield None on failure.

    FFmpeg receives no file name and is allowed no protocol, so it can read only ``file``.
    ``options`` are passed to the demuxer.
    """
    options |= {"format_whitelist": format_name or _PROBED_FORMATS, "protocol_whitelist": "none"}
    with open_native_file(file, _MAX_MEMORY_BYTES) as native_file:
        try:
            container = av.open(native_file, "r", format_name, container_options=options)
        except av.FFmpegError, OSError:  # a corrupt header can cause an invalid seek
            container = None
        with container or nullcontext():
            yield container


def decode_container(
    container: InputContainer, start_s: float, end_s: float
) -> Iterator[DecodedBlock]:
    """Yield blocks from time 0 to at least ``end_s``; samples before ``start_s`` may be zeros."""
    fifo, fifo_key, position_s = av.AudioFifo(), None, 0.0
    try:
        for frame in _decode_frames(container, _select_stream(container), start_s):
            if isinstance(frame, DecodedBlock):
                yield from _drain_fifo(fifo)
                yield frame
                position_s += len(frame.samples) / frame.rate_hz
                continue
            key = frame.sample_rate, frame.layout.name, frame.format.name
            if key != fifo_key:
                yield from _drain_fifo(fifo)
                fifo, fifo_key = av.AudioFifo(), key
            frame.pts = None  # or the FIFO requires timestamps without gaps
            fifo.write(frame)
            position_s += frame.samples / frame.sample_rate
            if fifo.samples >= BLOCK_FRAMES or position_s > end_s:
                yield from _drain_fifo(fifo)
    except av.FFmpegError as error:
        cause = f"decoding fails after {position_s:.1f} s"
        raise create_truncation_error(cause, may_be_damaged=True) from error
    yield from _drain_fifo(fifo)


def _select_stream(container: InputContainer) -> av.AudioStream:
    """Return the default audio stream that has a decoder, and discard all other streams."""
    if not container.streams.audio:
        raise TimbrelError("unreadable: the file has no audio stream")
    candidates = [stream for stream in container.streams.audio if stream.codec_context]
    if not candidates:
        raise TimbrelError("unreadable: there is no decoder for its codec; save it as WAV or FLAC")
    selected = max(candidates, key=lambda stream: bool(stream.disposition & Disposition.default))
    for stream in container.streams:
        if stream.index != selected.index:
            stream.discard = Discard.all
    return selected


def _drain_fifo(fifo: av.AudioFifo) -> Iterator[DecodedBlock]:
    if frame := fifo.read():
        array = frame.to_ndarray()
        samples = array.T if frame.format.is_planar else array.reshape(frame.samples, -1)
        yield DecodedBlock(samples, frame.sample_rate)


def _decode_frames(
    container: InputContainer, stream: av.AudioStream, start_s: float
) -> Iterator[av.AudioFrame | DecodedBlock]:
    """Yield the frames of ``stream``, and zeros for skipped packets and corrupt MP3 frames."""
    format_name, packets = container.format.name, _demux_packets(container, stream)
    codec_name = stream.codec_context.codec.canonical_name
    preroll_count = (
        _NOISE_PREROLL_PACKET_COUNT if codec_name in _NOISE_CODECS else _PREROLL_PACKET_COUNT
    )
    frame, frame_count, sample_count = None, 0, 0
    while (packet := next(packets, None)) is not None:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if codec_name not in _MPEG_CODECS:
                raise
            if frame is not None:
                yield _create_zeros_like(frame, frame.samples)
            continue
        for frame in frames:
            sample_count += frame.samples
            yield frame
        frame_count += bool(frames)
        if frames and frame_count == _LEADING_FRAME_COUNT and start_s > 0:
            count_samples = _create_sample_counter(format_name, codec_name, packet, frames[-1])
            max_count = start_s * frames[-1].sample_rate - sample_count
            skipped_count, packets = _skip_packets(packets, count_samples, max_count, preroll_count)
            yield _create_zeros_like(frames[-1], skipped_count)


def _demux_packets(container: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet]:
    """Yield the packets of ``stream``, then raise `TimbrelError` if the last shows truncation."""
    last_packet, previous_size = None, 0
    for packet in container.demux(stream):
        if packet.size:
            previous_size, last_packet = last_packet.size if last_packet else 0, packet
        yield packet
    if last_packet is None:
        return
    match container.format.name:
        case "ac3" | "eac3":  # the decoder conceals a partial frame; whole ones vary by two bytes
            is_truncated = last_packet.size < previous_size - 2
        case "flac" | "wv" | "tta" if stream.duration and last_packet.duration:
            is_truncated = (last_packet.pts or 0) + last_packet.duration < stream.duration
        case "aac" | "amr" | "flv" | "mpeg" | "mpegts":
            is_truncated = last_packet.is_corrupt
        case _:
            is_truncated = False
    if is_truncated:
        raise create_truncation_error("the audio stream ends before its declared size")


def _skip_packets(
    packets: Iterator[av.Packet],
    count_samples: Callable[[av.Packet], int],
    max_count: float,
    preroll_count: int,
) -> tuple[int, Iterator[av.Packet]]:
    """Drop ``packets`` that hold at most ``max_count`` samples, less the last ``preroll_count``.

    Returns the number of samples dropped, and the remaining packets. Counting packets is exact,
    whereas seeking relies on timestamps, which containers round and recorders let drift.
    """
    preroll: deque[tuple[av.Packet, int]] = deque()
    skipped_count = total_count = 0
    for packet in packets:
        sample_count = count_samples(packet)
        preroll.append((packet, sample_count))
        total_count += sample_count
        if len(preroll) > preroll_count:
            skipped_count += preroll.popleft()[1]
        if not sample_count or total_count >= max_count:
            break
    if skipped_count:  # the first output after a gap may have the wrong length
        packet, sample_count = preroll.popleft()
        with suppress(av.InvalidDataError):
            packet.decode()
        skipped_count += sample_count
    return skipped_count, chain((packet for packet, _ in preroll), packets)


def _create_sample_counter(
    format_name: str, codec_name: str, decoded_packet: av.Packet, frame: av.AudioFrame
) -> Callable[[av.Packet], int]:
    """Return a function that gives a packet's sample count, or 0 if only decoding can tell.

    ``frame`` came from ``decoded_packet``, an earlier packet of the same stream.
    """
    frame_size = frame.samples
    if format_name == "aac":  # each ADTS header declares a sample rate, which may change
        header = bytes(decoded_packet)[:3]
        return lambda packet: frame_size if bytes(packet).startswith(header) else 0
    if codec_name in _CONSTANT_FRAME_CODECS:
        return lambda packet: frame_size if packet.size else 0
    samples_per_tick = float(decoded_packet.time_base) * frame.sample_rate
    tick_count = decoded_packet.duration or 0
    is_exact = format_name in _EXACT_DURATION_FORMATS or (
        codec_name == "opus" and frame_size == round(samples_per_tick * tick_count)
    )
    return lambda packet: round(samples_per_tick * (packet.duration or 0)) if is_exact else 0


def _create_zeros_like(frame: av.AudioFrame, frame_count: int) -> DecodedBlock:
    return create_zero_block(frame_count, frame.layout.nb_channels, frame.sample_rate)
