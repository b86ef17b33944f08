"""Locate the streams of an MP3 or MP2 file, and check each against its declared frame count.

FFmpeg decodes joined files as one stream: it keeps their encoder padding, and takes the bytes of
tags between them for frames. It therefore gets one run of whole frames at a time.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from timbrel.audio.containers import create_truncation_error
from timbrel.audio.inputs import find_bytes, get_size, read_bytes

_BIT_RATES_KBPS = {  # by (is MPEG-1, layer), for bit rate indexes 1 to 14
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
    (False, 3): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_ID3_HEADER = re.compile(rb"ID3[\x02-\x04]\x00.([\x00-\x7f]{4})", re.DOTALL)
_FRAME_COUNT_FIELD = re.compile(rb"(?:(?:Xing|Info)\0\0\0([\0-\x0f])|VBRI\0\x01.{8})(.{4})", re.S)
_FRAME_PREFIX_BYTES = 54  # enough for a Xing or VBRI frame count
_SYNC_FRAME_COUNT = 3  # consecutive headers that tell a stream from other bytes
_TOLERANCE_FRAMES = 2  # a partial last frame, and an encoder that counts the Xing frame
_MAX_LEADING_BYTES = 1 << 16


class _FrameHeader(NamedTuple):
    size: int
    encoding: tuple[int, int, bool]  # the layer, the sample rate in Hz, and whether it is mono


@dataclass
class _Stream:
    start: int
    stop: int
    encoding: tuple[int, int, bool]
    declared_frame_count: int
    frame_count: int = 0


def skip_id3_tags(file: BinaryIO, offset: int = 0) -> int:
    """Return the first offset in ``file``, from ``offset`` on, that is not in an ID3v2 tag."""
    while match := _ID3_HEADER.match(read_bytes(file, offset, 10)):
        offset += 10 + sum(byte << 7 * index for index, byte in enumerate(reversed(match[1])))
    return offset


def has_frame_header(file: BinaryIO) -> bool:
    """Return whether ``file`` begins with the header of an MPEG audio frame."""
    return _parse_header(read_bytes(file, 0, 4)) is not None


def find_mpeg_streams(file: BinaryIO) -> list[tuple[int, int]]:
    """Return the start and stop offset of each stream in ``file``, without a partial last frame.

    Raise `TimbrelError` if a stream has fewer frames than its Xing or VBRI header declares.
    """
    file_size = get_size(file)
    streams: list[_Stream] = []
    offset = _find_frame(file, 0, _MAX_LEADING_BYTES)
    while offset is not None:
        prefix = read_bytes(file, offset, _FRAME_PREFIX_BYTES)
        if (header := _parse_header(prefix[:4])) is None:
            offset = _find_frame(file, offset, file_size)
            continue
        declared_count = _parse_frame_count(prefix)
        if declared_count is not None or not streams or _is_new(streams[-1], header, offset):
            streams.append(_Stream(offset, offset, header.encoding, declared_count or 0))
        offset += header.size
        if offset <= file_size:
            streams[-1].stop = offset
            streams[-1].frame_count += declared_count is None
    for stream in streams:
        if stream.frame_count < stream.declared_frame_count - _TOLERANCE_FRAMES:
            raise create_truncation_error(
                f"the header declares {stream.declared_frame_count} MP3 frames,"
                f" but the file holds {stream.frame_count}"
            )
    return [(stream.start, stream.stop) for stream in streams if stream.frame_count > 1]


def _is_new(stream: _Stream, header: _FrameHeader, offset: int) -> bool:
    """Return whether the frame with ``header`` at ``offset`` does not continue ``stream``."""
    if header.encoding != stream.encoding:
        return True
    if stream.frame_count < stream.declared_frame_count:
        return False
    return offset != stream.stop


def _find_frame(file: BinaryIO, offset: int, max_offset: int) -> int | None:
    """Return the first offset from ``offset`` to ``max_offset`` at which a run of frames starts."""
    if read_bytes(file, offset, 3) == b"TAG":  # ID3v1
        offset += 128
    candidate: int | None = skip_id3_tags(file, offset)
    while candidate is not None and candidate <= max_offset:
        if _starts_frame_run(file, candidate):
            return candidate
        candidate = find_bytes(file, b"\xff", candidate + 1)
    return None


def _starts_frame_run(file: BinaryIO, offset: int) -> bool:
    encodings = set()
    for _ in range(_SYNC_FRAME_COUNT):
        prefix = read_bytes(file, offset, _FRAME_PREFIX_BYTES)
        if (header := _parse_header(prefix[:4])) is None:
            return False
        if _parse_frame_count(prefix) is not None:
            return True
        encodings.add(header.encoding)
        offset += header.size
    return len(encodings) == 1


def _parse_frame_count(frame_prefix: bytes) -> int | None:
    """Return the count in a Xing or VBRI frame, 0 if it has none, or None for an audio frame."""
    if match := _FRAME_COUNT_FIELD.search(frame_prefix):
        return int.from_bytes(match[2]) if match[1] is None or match[1][0] & 1 else 0
    return None


@lru_cache(maxsize=1024)
def _parse_header(header: bytes) -> _FrameHeader | None:
    bits = int.from_bytes(header)
    version, layer = bits >> 19 & 3, 4 - (bits >> 17 & 3)
    bit_rate_index, rate_index, padding = bits >> 12 & 15, bits >> 10 & 3, bits >> 9 & 1
    if bits >> 21 != 0x7FF or version == 1 or layer == 4:
        return None
    if bit_rate_index in (0, 15) or rate_index == 3:
        return None
    rate_hz = (44_100, 48_000, 32_000)[rate_index] // {3: 1, 2: 2, 0: 4}[version]
    bit_rate = 1000 * _BIT_RATES_KBPS[version == 3, layer][bit_rate_index - 1]
    if layer == 1:
        size = 4 * (12 * bit_rate // rate_hz + padding)
    else:
        size = (72 if layer == 3 and version != 3 else 144) * bit_rate // rate_hz + padding
    return _FrameHeader(size, (layer, rate_hz, bits >> 6 & 3 == 3))
