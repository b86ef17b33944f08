"""Parse container headers: list chunks, detect truncation, and read sampler metadata.

Decoders accept a truncated file silently. Ogg and MP3 declare no total size, so `find_ogg_streams`
and `mpeg.find_mpeg_streams` check them while locating their streams.
"""

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from timbrel.audio.inputs import find_bytes, get_size, read_bytes
from timbrel.errors import TimbrelError

WAV_SIGNATURES = (b"RIFF", b"RF64", b"BW64")
_MAX_CHUNK_COUNT = 1_000_000
_AUDIO_CHUNKS = (b"data", b"SSND", b"wvpk", b"\x36\x26\xb2\x75")  # the last is ASF's data object
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide")
_REQUIRED_BOXES = {b"moov", b"mdat"}
_EBML_SIGNATURE, _EBML_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
# Programs that write to a pipe cannot update the header, and declare one of these sizes.
_PLACEHOLDER_SIZES = (
    range(0x7F000000, 0x80000100),
    range(0xFF000000, 1 << 32),
    range(1 << 62, 1 << 64),
)
_TOLERANCE_BYTES = 8  # some programs miscount a chunk's padding or its own header
# For each chunk identifier: the offset and size in bytes of its little-endian MIDI note field.
_NOTE_FIELDS = {b"smpl": (12, 4), b"INST": (0, 1)}
OGG_SIGNATURE = b"OggS"
_OGG_PAGE_HEADER = struct.Struct("<5xB8xI8xB")  # flags, serial number, segment count
_VORBIS_FIRST_PAGE_BYTES = 58
_BEGINNING_OF_STREAM, _END_OF_STREAM = 2, 4


class Chunk(NamedTuple):
    """A chunk's identifier, and the offset and declared size of its content, in bytes."""

    identifier: bytes
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


class _Layout(NamedTuple):
    first_offset: int
    header: struct.Struct
    alignment: int
    counted_header_bytes: int = 0  # some formats include the header in a chunk's size


_LAYOUTS = dict.fromkeys(WAV_SIGNATURES, _Layout(12, struct.Struct("<4sI"), 2)) | {  # also AVI
    b"RIFX": _Layout(12, struct.Struct(">4sI"), 2),  # big-endian WAV
    b"FORM": _Layout(12, struct.Struct(">4sI"), 2),  # AIFF
    b"riff": _Layout(40, struct.Struct("<4s12xQ"), 8, 24),  # Wave64
    b"caff": _Layout(8, struct.Struct(">4sQ"), 1),  # CAF
    b"wvpk": _Layout(0, struct.Struct("<4sI"), 1),  # WavPack
    b"\x30\x26\xb2\x75": _Layout(0, struct.Struct("<4s12xQ"), 1, 24),  # ASF, which holds WMA
}


def iterate_chunks(file: BinaryIO) -> Iterator[Chunk]:
    """Yield the chunks of a WAV, RF64, Wave64, AVI, AIFF, CAF, WavPack or ASF ``file``.

    Other formats yield nothing. The last chunk's declared size may exceed the file. A GUID is
    shortened to its first four bytes. The size of RF64's ``data`` is taken from ``ds64``.
    """
    layout = _LAYOUTS.get(read_bytes(file, 0, 4))
    if layout is None:
        return
    file_size, offset, ds64_data_size = get_size(file), layout.first_offset, None
    for _ in range(_MAX_CHUNK_COUNT):
        if offset + layout.header.size > file_size:
            return
        identifier, size = layout.header.unpack(read_bytes(file, offset, layout.header.size))
        offset += layout.header.size
        size = max(size - layout.counted_header_bytes, 0)
        if identifier == bytes(4):  # zero padding
            return
        if identifier == b"ds64":
            ds64_data_size = int.from_bytes(read_bytes(file, offset + 8, 8), "little")
        elif identifier == b"data" and ds64_data_size is not None and size == 0xFFFFFFFF:
            size = ds64_data_size
        yield Chunk(identifier, offset, size)
        offset += size + -size % layout.alignment


def iterate_boxes(file: BinaryIO) -> Iterator[Chunk]:
    """Yield the top-level boxes of an MP4, M4A, 3GP or QuickTime ``file``."""
    file_size, offset = get_size(file), 0
    while offset + 8 <= file_size:
        header = read_bytes(file, offset, 16)
        size, header_size = int.from_bytes(header[:4]) or file_size - offset, 8
        if size == 1:  # a 64-bit size follows the identifier
            size, header_size = int.from_bytes(header[8:]), 16
        if size < header_size:
            return
        yield Chunk(header[4:8], offset + header_size, size - header_size)
        offset += size


def create_truncation_error(cause: str, *, may_be_damaged: bool = False) -> TimbrelError:
    """Return the error for a file that holds only a part of its audio, with its ``cause``."""
    prefix = "truncated or damaged" if may_be_damaged else "truncated"
    return TimbrelError(f"{prefix}: {cause}; copy or download it again")


def is_placeholder_size(size: int) -> bool:
    """Return whether a declared ``size`` means that the writer did not know the size."""
    return any(size in sizes for sizes in _PLACEHOLDER_SIZES)


def check_container_size(file: BinaryIO) -> None:
    """Raise `TimbrelError` if ``file`` is smaller than its container declares."""
    header = read_bytes(file, 0, 12).ljust(12, b"\0")
    if header.startswith((b".snd", b"dns.")):  # AU, in either byte order
        _check_range(file, *struct.unpack(">2I" if header[:1] == b"." else "<2I", header[4:]))
    elif header.startswith(_EBML_SIGNATURE):
        _check_matroska(file)
    elif header[4:8] in _FIRST_BOXES:
        _check_boxes(file)
    else:
        _check_chunks(file, header)


def _check_range(file: BinaryIO, offset: int, size: int) -> None:
    file_size = get_size(file)
    if offset + size > file_size + _TOLERANCE_BYTES and not is_placeholder_size(size):
        raise create_truncation_error(
            f"the header declares {offset + size} bytes, but the file holds {file_size}"
        )


def _check_chunks(file: BinaryIO, header: bytes) -> None:
    """Check the audio chunks. The outer size is less reliable, so it counts only without them."""
    has_audio_chunk = False
    for chunk in iterate_chunks(file):
        if chunk.identifier in _AUDIO_CHUNKS:
            has_audio_chunk = True
            _check_range(file, chunk.offset, chunk.size)
    if not has_audio_chunk and header.startswith(b"caff"):
        raise create_truncation_error("the CAF file has no data chunk", may_be_damaged=True)
    if not has_audio_chunk and header.startswith((b"RIFF", b"RIFX", b"FORM")):  # such as AVI
        byte_order = "<" if header.startswith(b"RIFF") else ">"
        _check_range(file, 8, *struct.unpack(byte_order + "I", header[4:8]))


def _check_boxes(file: BinaryIO) -> None:
    identifiers = set()
    for box in iterate_boxes(file):
        identifiers.add(box.identifier)
        if box.identifier in (*_REQUIRED_BOXES, b"moof"):  # phones append other data
            _check_range(file, box.offset, box.size)
    if missing_identifiers := _REQUIRED_BOXES - identifiers:
        raise create_truncation_error(f"the MP4 has no {max(missing_identifiers).decode()} box")


def _check_matroska(file: BinaryIO) -> None:
    """Check each EBML element, descending into those that a live recorder left without a size."""
    offset = 0
    while len(header := read_bytes(file, offset, 12)) == 12:
        identifier_length = 9 - header[0].bit_length()
        if identifier_length > 4 or not header[identifier_length]:
            return
        size_length = 9 - header[identifier_length].bit_length()
        unknown_size = (1 << 7 * size_length) - 1
        size = int.from_bytes(header[identifier_length:][:size_length]) & unknown_size
        offset += identifier_length + size_length
        if size != unknown_size:
            _check_range(file, offset, size)
            if header.startswith(_EBML_SEGMENT):
                return
            offset += size


def read_sampler_pitch(path: Path | str) -> float:
    """Return the root note of a WAV's ``smpl`` chunk or an AIFF's ``INST`` chunk.

    Parameters
    ----------
    path
        An audio file of any format. Only its chunk headers are read.

    Returns
    -------
    float
        A MIDI note number from 1 to 127. NaN if the file is unreadable or has no such chunk, or
        if the note is 0, which editors write when no root note is set.
    """
    with suppress(OSError):
        if not Path(path).is_file():  # opening a named pipe would block
            return math.nan
        with Path(path).open("rb") as file:
            for chunk in iterate_chunks(file):
                if chunk.identifier in _NOTE_FIELDS:
                    offset, size = _NOTE_FIELDS[chunk.identifier]
                    note = int.from_bytes(read_bytes(file, chunk.offset + offset, size), "little")
                    if chunk.size >= offset + size and 1 <= note <= 127:
                        return float(note)
    return math.nan


def is_vorbis_only(link: BinaryIO) -> bool:
    """Return whether ``link``, one link of a chain, holds a Vorbis stream and no other."""
    header = read_bytes(link, 0, _VORBIS_FIRST_PAGE_BYTES + 6)
    return header[28:35] == b"\x01vorbis" and not header[-1] & _BEGINNING_OF_STREAM


def find_ogg_streams(file: BinaryIO, *, require_end: bool = True) -> list[tuple[int, int]]:
    """Return the start and stop offset of each link in the chain of ``file``.

    With ``require_end``, raise `TimbrelError` if a stream has no whole end-of-stream page.
    """
    file_size, offset, was_beginning = get_size(file), 0, False
    byte_ranges: list[tuple[int, int]] = []
    open_serials: set[int] = set()
    while (page_start := find_bytes(file, OGG_SIGNATURE + b"\0", offset)) is not None:
        header = read_bytes(file, page_start, _OGG_PAGE_HEADER.size).ljust(
            _OGG_PAGE_HEADER.size, b"\0"
        )
        flags, serial, segment_count = _OGG_PAGE_HEADER.unpack(header)
        offset = page_start + len(header) + segment_count + sum(file.read(segment_count))
        is_beginning = bool(flags & _BEGINNING_OF_STREAM)
        if not byte_ranges or (is_beginning and not was_beginning):
            if open_serials and require_end:
                break
            byte_ranges.append((page_start, offset))
        byte_ranges[-1] = byte_ranges[-1][0], offset
        was_beginning = is_beginning
        open_serials.add(serial)
        if flags & _END_OF_STREAM and offset <= file_size:
            open_serials.remove(serial)
    if open_serials and require_end:
        raise create_truncation_error("an Ogg stream has no end-of-stream page")
    return byte_ranges
