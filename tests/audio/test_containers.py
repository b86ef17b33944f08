"""The root note that samplers store in WAV and AIFF files."""

import math
import struct

import pytest
from made_sounds import write_sound

from timbrel.audio.containers import read_sampler_pitch


def write_with_chunks(path, chunk_bytes):
    write_sound(path)
    path.write_bytes(path.read_bytes() + chunk_bytes)
    return path


def build_smpl_chunk(note):
    return b"smpl" + struct.pack("<10I", 36, 0, 0, 62_500, note, 0, 0, 0, 0, 0)


def test_read_sampler_pitch_reads_smpl_chunk_after_odd_sized_chunk(tmp_path):
    chunk_bytes = b"note\x03\0\0\0abc\0" + build_smpl_chunk(69)
    assert read_sampler_pitch(write_with_chunks(tmp_path / "a.wav", chunk_bytes)) == 69


def test_read_sampler_pitch_reads_aiff_inst_chunk(tmp_path):
    chunk_bytes = b"INST" + struct.pack(">IB19x", 20, 57)
    assert read_sampler_pitch(str(write_with_chunks(tmp_path / "a.aiff", chunk_bytes))) == 57


@pytest.mark.parametrize(
    "chunk_bytes", [b"", build_smpl_chunk(0), build_smpl_chunk(300), build_smpl_chunk(69)[:15]]
)
def test_read_sampler_pitch_returns_nan_without_valid_note(tmp_path, chunk_bytes):
    assert math.isnan(read_sampler_pitch(write_with_chunks(tmp_path / "a.wav", chunk_bytes)))


def test_read_sampler_pitch_returns_nan_for_other_files(tmp_path):
    write_sound(tmp_path / "a.flac")
    (tmp_path / "empty.wav").touch()
    for name in ["a.flac", "empty.wav", "missing.wav", "."]:
        assert math.isnan(read_sampler_pitch(tmp_path / name))
