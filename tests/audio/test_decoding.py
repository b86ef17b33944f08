"""Containers and codecs: whole files, joined files, truncated files, spans and pipes."""

import io
import os
import struct
import sys
import threading

import numpy as np
import pytest
import soundfile
from audio_files import RATE_HZ, build_id3_tag, encode_file, generate_chirp

from timbrel import TimbrelError, audio
from timbrel.audio import inputs

CHIRP = generate_chirp(2)
RANDOM_BYTES = np.random.default_rng(0).bytes(1 << 17)
VIDEO = {"has_video": True}
ENCODINGS = [
    ("a.m4a", "aac", {}),
    ("faststart.m4a", "aac", {"movflags": "faststart"}),
    ("fragmented.mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    ("surround.m4a", "aac", {"layout": "7.1"}),
    ("alac.m4a", "alac", {"layout": "stereo"}),
    ("a.m4b", "aac", {}),
    ("a.aac", "aac", {}),
    ("a.3gp", "aac", VIDEO),
    ("a.3g2", "aac", {}),
    ("a.mp4", "aac", VIDEO),
    ("a.mov", "pcm_s16le", VIDEO),
    ("a.webm", "libopus", VIDEO),
    ("live.webm", "libopus", {"live": "1"}),
    ("a.mkv", "aac", VIDEO),
    ("a.mka", "flac", {}),
    ("a.avi", "libmp3lame", VIDEO),
    ("a.wv", "wavpack", {}),
    ("a.wma", "wmav2", {}),
    ("a.ac3", "ac3", {}),
    ("flac.ogg", "flac", {}),
    ("a.opus", "libopus", {}),
    ("a.mp3", "libmp3lame", {}),
    ("mp3.wav", "libmp3lame", {}),
    ("a.caf", "pcm_s16be", {}),
    ("alac.caf", "alac", {}),
    ("a.bwf", "pcm_s24le", {"muxer": "wav", "write_bext": "1"}),
    ("a.wave", "pcm_s16le", {"muxer": "wav", "rf64": "always"}),
]
for_each_encoding = pytest.mark.parametrize(
    ("name", "codec", "options"), ENCODINGS, ids=[name for name, _, _ in ENCODINGS]
)


@pytest.fixture(autouse=True)
def _assert_empty_stderr(capfd):
    yield
    assert capfd.readouterr().err == ""


@pytest.fixture
def read_content(tmp_path):
    def read_as_file(content, name="input.wav", **options):
        (tmp_path / name).write_bytes(content)
        return audio.read(tmp_path / name, **options)[0]

    return read_as_file


def encode_bytes(format_name, samples=CHIRP, rate_hz=RATE_HZ, subtype=None):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate_hz, subtype, format=format_name)
    return buffer.getvalue()


def build_wav(format_tag, payload, other_chunks=b""):
    header = struct.pack("<HHIIHH", format_tag, 1, RATE_HZ, 2 * RATE_HZ, 2, 16)
    body = b"WAVEfmt \x10\0\0\0" + header + other_chunks + b"data" + struct.pack("<I", len(payload))
    return b"RIFF" + struct.pack("<I", len(body) + len(payload)) + body + payload


def assert_holds_chirp(samples):
    """Allow for codec delay and padding of up to 70 ms."""
    assert len(samples) == pytest.approx(len(CHIRP), abs=0.07 * RATE_HZ)
    spectra = [abs(np.fft.rfft(signal, 2 * len(CHIRP))) for signal in (samples, CHIRP)]
    assert np.corrcoef(spectra)[0, 1] > 0.98


@for_each_encoding
def test_read_decodes_whole_file(tmp_path, name, codec, options):
    path = encode_file(tmp_path / name, codec, CHIRP, **options)
    samples, rate_hz = audio.read(path)
    assert rate_hz == RATE_HZ
    assert_holds_chirp(samples)
    np.testing.assert_array_equal(np.concatenate(list(audio.blocks(path, RATE_HZ))), samples)


@for_each_encoding
def test_read_rejects_halved_file(tmp_path, read_content, name, codec, options):
    content = encode_file(tmp_path / name, codec, CHIRP, **options).read_bytes()
    with pytest.raises(TimbrelError, match=r"^truncated"):
        read_content(content[: len(content) // 2], name)


@for_each_encoding
def test_read_raises_only_timbrel_error_for_corrupt_bytes(
    tmp_path, read_content, name, codec, options
):
    content = encode_file(tmp_path / name, codec, CHIRP[:12_000], **options).read_bytes()
    rng = np.random.default_rng(0)
    for max_offset in [60, 200, len(content)] * 3:
        corrupt = np.frombuffer(content, np.uint8).copy()
        corrupt[rng.integers(max_offset, size=4)] = rng.integers(256, size=4)
        try:
            samples = read_content(corrupt.tobytes(), name)
        except TimbrelError:
            continue
        assert np.isfinite(samples).all()


def test_read_decodes_mp2(tmp_path):
    assert_holds_chirp(audio.read(encode_file(tmp_path / "a.mp2", "mp2", CHIRP))[0])


def test_read_decodes_amr_and_rejects_partial_frame(read_content):
    content = b"#!AMR\n" + 51 * (b"\x3c" + RANDOM_BYTES[:31])  # 20 ms frames at 12.2 kbit/s
    assert len(read_content(content, "a.amr")) == 51 * 160
    with pytest.raises(TimbrelError, match=r"^truncated"):
        read_content(content[: len(content) // 2], "a.amr")


def test_read_rejects_video_without_audio(tmp_path):
    with pytest.raises(TimbrelError, match=r"^unreadable: the file has no audio stream"):
        audio.read(encode_file(tmp_path / "a.mp4", None, None, has_video=True))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *[("a.m4a", "aac"), ("a.aac", "aac"), ("a.mkv", "aac"), ("a.mp3", "libmp3lame")],
        *[("a.webm", "libopus"), ("a.opus", "libopus"), ("a.oga", "flac"), ("a.wv", "wavpack")],
    ],
)
def test_read_span_equals_slice_after_skipping_packets(tmp_path, monkeypatch, name, codec):
    monkeypatch.setattr("timbrel.audio.ffmpeg._PREROLL_PACKET_COUNT", 30)
    monkeypatch.setattr("timbrel.audio.ffmpeg._NOISE_PREROLL_PACKET_COUNT", 30)
    path = encode_file(tmp_path / name, codec, generate_chirp(5))
    expected = audio.read(path)[0]
    for start, stop in [(0, 100), (1001, 9000), (200_003, 220_001), (239_000, 300_000)]:
        span = audio.read(path, start_s=start / RATE_HZ, end_s=stop / RATE_HZ)[0]
        np.testing.assert_allclose(span, expected[start:stop], atol=1e-4)


@pytest.mark.parametrize("subtype", ["GSM610", "IMA_ADPCM", "MS_ADPCM", "G721_32"])
def test_read_span_of_compressed_wav_equals_slice(read_content, subtype):
    content = encode_bytes("WAV", subtype=subtype)
    span = read_content(content, start_s=0.5, end_s=1.25)
    np.testing.assert_array_equal(span, read_content(content)[24_000:60_000])


@pytest.mark.parametrize("format_name", ["OGG", "MP3", "FLAC", "WAV"])
def test_read_concatenates_joined_files(read_content, format_name):
    contents = [encode_bytes(format_name, samples) for samples in (generate_chirp(14), -CHIRP)]
    expected = np.concatenate([read_content(content) for content in contents])
    assert len(expected) == 16 * RATE_HZ
    np.testing.assert_array_equal(read_content(b"".join(contents)), expected)
    for start, stop in [(650_001, 700_000), (700_001, 720_000)]:
        span = read_content(b"".join(contents), start_s=start / RATE_HZ, end_s=stop / RATE_HZ)
        np.testing.assert_allclose(span, expected[start:stop], atol=1e-6)


@pytest.mark.parametrize("format_name", ["OGG", "MP3"])
def test_read_resamples_joined_file_with_other_rate_and_channels(read_content, format_name):
    stereo = np.column_stack([generate_chirp(2, 22_050)] * 2)
    content = encode_bytes(format_name) + encode_bytes(format_name, stereo, 22_050)
    np.testing.assert_allclose(read_content(content), np.tile(CHIRP, 2), atol=0.1)
    np.testing.assert_allclose(read_content(content, start_s=3), CHIRP[RATE_HZ:], atol=0.1)


@pytest.mark.parametrize("write_xing", ["0", "1"])
def test_read_ignores_bytes_around_mp3_frames(tmp_path, read_content, write_xing):
    path = encode_file(tmp_path / "a.mp3", "libmp3lame", CHIRP, write_xing=write_xing)
    content, expected = path.read_bytes(), audio.read(path)[0]
    for suffix in [bytes(5000), b"TAG" + bytes(125), b"APETAGEX" + RANDOM_BYTES, b"\xff" * 99]:
        np.testing.assert_array_equal(read_content(content + suffix), expected)
    np.testing.assert_array_equal(read_content(bytes(300) + content), expected)
    joined = 2 * (build_id3_tag(RANDOM_BYTES) + content + b"TAG" + bytes(125))
    np.testing.assert_array_equal(read_content(joined), np.tile(expected, 2))
    ragged = read_content(content[:-50])
    assert len(ragged) >= len(expected) - 1152
    np.testing.assert_array_equal(ragged, expected[: len(ragged)])


def test_read_rejects_halved_mp3_after_large_tag(read_content):
    content = encode_bytes("MP3")
    with pytest.raises(TimbrelError, match=r"^truncated"):
        read_content(build_id3_tag(RANDOM_BYTES) + content[: len(content) // 2])


@pytest.mark.parametrize("size", [900, 96_000])
def test_read_rejects_truncated_wav_with_long_comment(read_content, size):
    comment = b"LIST" + struct.pack("<I8sI", 1812, b"INFOICMT", 1800) + b"x" * 1800
    content = build_wav(1, (CHIRP * 2**15).astype("<i2").tobytes(), comment)
    assert len(read_content(content)) == len(CHIRP)
    with pytest.raises(TimbrelError, match=r"^truncated"):
        read_content(content[:size])


def test_read_rejects_ogg_cut_at_page_boundary(read_content):
    content = encode_bytes("OGG", generate_chirp(8))
    truncated = content[: content.rindex(b"OggS")]
    for chain in (truncated, content + truncated, truncated + content):
        with pytest.raises(TimbrelError, match=r"^truncated"):
            read_content(chain)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("leading_zero_count", [0, 100])
def test_read_decodes_wav_with_zero_size_fields(read_content, subtype, leading_zero_count):
    content = bytearray(
        encode_bytes("WAV", np.pad(CHIRP, (leading_zero_count, 0)), RATE_HZ, subtype)
    )
    expected, offset = read_content(content), content.index(b"data") + 4
    content[4:8] = content[offset : offset + 4] = bytes(4)
    np.testing.assert_array_equal(read_content(content), expected)


def test_read_does_not_decode_metadata_of_empty_wav(read_content):
    assert len(read_content(build_wav(1, b"") + b"LIST\x04\0\0\0INFO")) == 0


def test_read_decodes_vorbis_in_wav(read_content):
    content = encode_bytes("OGG")
    np.testing.assert_array_equal(read_content(build_wav(0x674F, content)), read_content(content))


@pytest.mark.parametrize("name", ["list.wav", "list.mp3", "list.m3u8"])
@pytest.mark.parametrize(
    "script",
    [
        b"ffconcat version 1.0\nfile a.aac\n",
        b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.aac\n#EXT-X-ENDLIST\n",
    ],
)
def test_read_does_not_follow_playlist(tmp_path, monkeypatch, read_content, name, script):
    monkeypatch.chdir(tmp_path)
    encode_file(tmp_path / "a.aac", "aac", CHIRP)
    with pytest.raises(TimbrelError, match=r"^unreadable"):
        read_content(script, name)


@pytest.mark.parametrize("name", ["concat:a.aac", "file:a.aac"])
def test_read_treats_protocol_prefix_as_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    encode_file(tmp_path / "a.aac", "aac", CHIRP[:9000])
    encode_file(tmp_path / "b.aac", "aac", CHIRP).rename(name)
    assert_holds_chirp(audio.read(name)[0])


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_read_decodes_standard_input(tmp_path, monkeypatch, path):
    content = encode_file(tmp_path / "a.m4a", "aac", CHIRP).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_holds_chirp(audio.read(path)[0])


def test_blocks_decodes_named_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=[encode_bytes("WAV")], daemon=True).start()
    assert_holds_chirp(np.concatenate(list(audio.blocks(path, RATE_HZ))))


@pytest.mark.parametrize("name", ["a.m4a", "a.mp3", "joined.ogg"])
def test_read_propagates_interrupt_from_any_file_access(tmp_path, monkeypatch, name):
    """A C library discards an exception from a Python callback, so none may read through one."""
    path = tmp_path / name
    if name == "joined.ogg":
        path.write_bytes(2 * encode_bytes("OGG"))
    else:
        encode_file(path, "aac" if name == "a.m4a" else "libmp3lame", generate_chirp(6))
    read_bytes, remaining_count = inputs.read_bytes, 0

    def read_until_interrupt(*arguments):
        nonlocal remaining_count
        remaining_count -= 1
        if remaining_count == 0:
            raise KeyboardInterrupt
        return read_bytes(*arguments)

    monkeypatch.setattr(inputs, "read_bytes", read_until_interrupt)
    audio.read(path)
    for call_index in range(-remaining_count):
        remaining_count = call_index + 1
        with pytest.raises(KeyboardInterrupt):
            audio.read(path)
