"""Reading and validating the formats that libsndfile writes, and arrays."""

import os
import struct

import numpy as np
import pytest
import soundfile
from descriptor_sounds import synthesize_harmonics, synthesize_noise

from timbrel import TimbrelError, audio, describe
from timbrel.audio.conversion import convert_to_mono
from timbrel.audio.discovery import find_sounds

RATE_HZ = 48_000
TONE = synthesize_harmonics(440, duration_s=1, rate_hz=RATE_HZ)
LOSSLESS = [
    ("a.wav", "PCM_16"),
    ("a.wav", "PCM_24"),
    ("a.wav", "FLOAT"),
    ("a.aiff", "PCM_16"),
    ("a.flac", "PCM_24"),
]
LOSSY = [("a.ogg", "VORBIS"), ("a.ogg", "OPUS"), ("a.mp3", "MPEG_LAYER_III")]


@pytest.fixture
def write_file(tmp_path):
    def write_samples(name, subtype=None, samples=TONE):
        soundfile.write(tmp_path / name, samples, RATE_HZ, subtype)
        return tmp_path / name

    return write_samples


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.ogg", "a.m4a", "a.raw"])
@pytest.mark.parametrize("content", [b"", b"path,instrument\n" * 50])
def test_read_rejects_non_audio_content(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TimbrelError, match=r"^unreadable.*save it as"):
        audio.read(tmp_path / name)


def test_read_rejects_missing_file(tmp_path):
    with pytest.raises(TimbrelError, match=r"^missing"):
        audio.read(tmp_path / "a.wav")


def test_read_rejects_nan_sample(write_file):
    with pytest.raises(TimbrelError, match=r"^not finite"):
        audio.read(
            write_file("a.wav", "FLOAT", np.where(np.arange(len(TONE)) == 999, np.nan, TONE))
        )


@pytest.mark.parametrize(
    ("name", "subtype"), [*LOSSLESS, *LOSSY, ("a.au", None), ("a.w64", None), ("a.rf64", None)]
)
def test_read_rejects_halved_file(write_file, capfd, name, subtype):
    path = write_file(name, subtype, 0.1 * synthesize_noise(3, RATE_HZ))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(TimbrelError, match=r"^truncated"):
        audio.read(path)
    assert capfd.readouterr().err == ""


def test_read_checks_frame_count_of_tagged_mp3(write_file):
    path = write_file("a.mp3", samples=0.1 * synthesize_noise(2, RATE_HZ))
    tagged = b"ID3\x03\0\0\0\0\x01\x48" + bytes(200) + path.read_bytes()
    path.write_bytes(tagged)
    assert len(audio.read(path)[0]) == 2 * RATE_HZ
    path.write_bytes(tagged[:-2000])
    with pytest.raises(TimbrelError, match=r"^truncated"):
        audio.read(path)


def test_read_decodes_mp3_without_xing_header(write_file, capfd):
    """Its first second has far the highest bit rate, so a length guessed from it is too short."""
    path = write_file(
        "a.mp3",
        samples=np.append(
            0.2 * synthesize_noise(1, RATE_HZ), synthesize_harmonics(440, [2], 5, RATE_HZ)
        ),
    )
    content = path.read_bytes()
    path.write_bytes(content[content.index(b"\xff\xfb", 100) :])
    assert len(audio.read(path)[0]) / RATE_HZ == pytest.approx(6, abs=0.06)
    assert capfd.readouterr().err == ""


def test_read_decodes_files_with_placeholder_size(write_file):
    wav, flac = write_file("a.wav"), write_file("a.flac")
    expected = audio.read(wav)[0]
    content = bytearray(wav.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", 0xFFFFFFFF)
    wav.write_bytes(content)
    content = bytearray(flac.read_bytes())
    content[22:26] = bytes(4)  # the count of samples in STREAMINFO
    flac.write_bytes(content)
    np.testing.assert_array_equal(audio.read(wav)[0], expected)
    np.testing.assert_allclose(audio.read(flac)[0], expected, atol=2**-15)


@pytest.mark.parametrize(("name", "subtype"), LOSSLESS)
def test_lossless_formats_give_same_descriptors(write_file, name, subtype):
    descriptors = describe(*audio.read(write_file(name, subtype)))
    np.testing.assert_allclose(descriptors, describe(TONE, RATE_HZ), rtol=0.01, atol=0.02)


@pytest.mark.parametrize(("name", "subtype"), LOSSY)
def test_lossy_formats_give_same_pitch(write_file, name, subtype):
    descriptors = describe(*audio.read(write_file(name, subtype)))
    assert descriptors["harmonic.f0_hz.mean"] == pytest.approx(440, rel=0.001)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.ogg"])
def test_blocks_and_spans_equal_whole_decoding(write_file, capfd, monkeypatch, name):
    for module in ("sndfile", "ffmpeg"):
        monkeypatch.setattr(f"timbrel.audio.{module}.BLOCK_FRAMES", 5000)
    path = write_file(
        name,
        samples=synthesize_harmonics(440, rate_hz=RATE_HZ) + 0.01 * synthesize_noise(2, RATE_HZ),
    )
    whole = soundfile.read(path, dtype="float32")[0]
    np.testing.assert_allclose(np.concatenate(list(audio.blocks(path, RATE_HZ))), whole, atol=3e-6)
    span = audio.read(path, start_s=0.5, end_s=1.25)[0]
    np.testing.assert_allclose(span, whole[24_000:60_000], atol=3e-6)
    assert len(audio.read(path, start_s=1.5, end_s=9)[0]) == 24_000
    assert len(audio.read(path, start_s=9)[0]) == 0
    assert capfd.readouterr().err == ""


def test_read_rejects_reversed_span(write_file):
    with pytest.raises(TimbrelError, match="must run forwards"):
        audio.read(write_file("a.wav"), start_s=0.5, end_s=0.2)


def test_downmix_returns_left_of_inverted_channels(write_file):
    stereo = np.column_stack([TONE, -TONE])
    assert describe(stereo, RATE_HZ).equals(describe(TONE, RATE_HZ))
    np.testing.assert_allclose(audio.read(write_file("a.wav", "FLOAT", stereo))[0], TONE, atol=1e-7)


def test_downmix_averages_uncorrelated_channels():
    stereo = np.column_stack(
        [synthesize_noise(seed=1), synthesize_noise(seed=2) - 0.3 * synthesize_noise(seed=1)]
    )
    np.testing.assert_allclose(convert_to_mono(stereo, RATE_HZ), stereo.mean(axis=1), atol=1e-6)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([-32768, 0, 16384], "i2"), ([-(2**31), 0, 2**30], "i4"), ([0, 128, 192], "u1")],
)
def test_convert_to_mono_scales_integers_as_pcm(values, dtype):
    assert convert_to_mono(np.array(values, dtype), RATE_HZ).tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize(
    ("samples", "rate_hz", "message"),
    [
        (np.zeros((2, 9000)), RATE_HZ, "frames by channels"),
        (np.zeros((9, 2, 2)), RATE_HZ, "frames by channels"),
        (TONE.astype(complex), RATE_HZ, "real numbers"),
        (TONE, 44.1, "sample rate 44.1 Hz"),
        (TONE, np.nan, "sample rate"),
        (TONE, None, "sample rate None"),
        (TONE * 1e300, RATE_HZ, "too loud"),
        (np.append(TONE, -np.inf), RATE_HZ, "not finite"),
        (np.broadcast_to(np.float32(0), 5 * 3600 * RATE_HZ), RATE_HZ, "too long: 18000 s"),
    ],
)
def test_describe_rejects_invalid_array(samples, rate_hz, message):
    with pytest.raises(TimbrelError, match=message):
        describe(samples, rate_hz)


def test_find_sounds_skips_hidden_files(tmp_path):
    expected = ["B.WAV", "[cla]01.wav", "a.wav", "flûte 笛 A#4.wav", "in/memo.m4a"]
    for name in [*expected, "._a.wav", ".DS_Store", "__MACOSX/a.wav", ".trash/a.wav", "a.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_sounds(tmp_path) == [tmp_path / name for name in expected]


def test_find_sounds_follows_directory_link_once(tmp_path, write_file):
    (tmp_path / "study").mkdir()
    (tmp_path / "flute").mkdir()
    write_file("flute/a.wav")
    (tmp_path / "study/flute").symlink_to(tmp_path / "flute")
    (tmp_path / "study/loop").symlink_to(tmp_path / "study")
    assert find_sounds(tmp_path / "study") == [tmp_path / "study/flute/a.wav"]


def test_read_accepts_non_utf8_name(write_file):
    path = write_file("a.wav")
    try:
        path = path.rename(path.with_name(os.fsdecode(b"fl\xfbte.wav")))
    except OSError, UnicodeError:
        pytest.skip("this file system allows only Unicode names")
    assert len(audio.read(path)[0]) == len(TONE)
