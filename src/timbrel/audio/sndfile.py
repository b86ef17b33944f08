"""Decode PCM, ADPCM, FLAC and Vorbis with libsndfile."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import soundfile

from timbrel.audio.containers import create_truncation_error
from timbrel.audio.conversion import BLOCK_FRAMES, DecodedBlock, check_duration, create_zero_block
from timbrel.audio.inputs import open_native_file

_MAX_VORBIS_PAGE_FRAMES = 255 * 4096
_UNKNOWN_FRAME_COUNT = 1 << 40  # more are reported for a FLAC file that declares no length


def open_sound_file(file: BinaryIO) -> soundfile.SoundFile | None:
    """Open ``file`` with libsndfile; return None if it cannot read the format or the length."""
    with open_native_file(file) as native_file:
        descriptor = os.dup(native_file.fileno())  # libsndfile closes it, even if opening fails
    os.lseek(descriptor, 0, os.SEEK_SET)
    try:
        sound_file = soundfile.SoundFile(descriptor)
    except soundfile.LibsndfileError:
        return None
    if sound_file.frames >= _UNKNOWN_FRAME_COUNT:
        sound_file.close()
        return None
    return sound_file


def decode_sound_file(
    sound_file: soundfile.SoundFile, start_s: float, end_s: float
) -> Iterator[DecodedBlock]:
    """Yield blocks from time 0 to at least ``end_s``; samples before ``start_s`` may be zeros."""
    rate_hz, frame_count = sound_file.samplerate, sound_file.frames
    check_duration(frame_count / rate_hz)
    # The margin of one frame allows for the caller's rounding.
    start = round(min(max(start_s * rate_hz - 1, 0), frame_count))
    stop = round(min(end_s * rate_hz + 2, frame_count))
    dtype = "int16" if sound_file.subtype == "PCM_16" else "float32"  # NumPy converts it faster
    try:
        position = start if sound_file.seekable() else 0
        if sound_file.subtype == "VORBIS":  # libsndfile seeks inaccurately in the last page
            position = min(position, max(frame_count - _MAX_VORBIS_PAGE_FRAMES, 0))
        if 0 < position < stop:
            sound_file.seek(position)
        yield create_zero_block(position, sound_file.channels, rate_hz)
        while position < stop:
            samples = sound_file.read(min(stop - position, BLOCK_FRAMES), dtype, always_2d=True)
            if not len(samples):
                raise create_truncation_error(f"it holds {position} of {frame_count} samples")
            yield DecodedBlock(samples, rate_hz)
            position += len(samples)
    except soundfile.LibsndfileError as error:
        cause = f"decoding fails after {position} of {frame_count} samples"
        raise create_truncation_error(cause, may_be_damaged=True) from error
