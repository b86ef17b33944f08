"""Compressed audio and video files, written with PyAV."""

import av
import numpy as np

RATE_HZ = 48_000


def generate_chirp(duration_s, rate_hz=RATE_HZ):
    """Return a rising tone, which matches itself at no other offset."""
    times_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    return (0.3 * np.sin(2 * np.pi * (300 + 10 * times_s) * times_s)).astype(np.float32)


def encode_file(
    path, codec, samples, rate_hz=RATE_HZ, *, muxer=None, has_video=False, layout="mono", **options
):
    """Write mono ``samples`` to every channel of ``layout``; a ``codec`` of None omits audio."""
    with av.open(path, "w", muxer, container_options=options) as container:
        if has_video:
            video_codec = "libvpx" if path.suffix == ".webm" else "mpeg4"
            video_stream = container.add_stream(video_codec, 5, width=32, height=32)
        if codec:
            stream = container.add_stream(codec, rate_hz, layout=layout)
            stream.codec_context.bit_rate = 96_000
            if codec == "aac":
                stream.codec_context.options = {"aac_pns": "0", "aac_coder": "fast"}
            channels = np.tile(samples, (av.AudioLayout(layout).nb_channels, 1))
            frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
            frame.sample_rate, frame.pts = rate_hz, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        if has_video:
            for _ in range(20):
                image = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
                container.mux(video_stream.encode(image))
            container.mux(video_stream.encode(None))
    return path


def build_id3_tag(content):
    size = bytes(len(content) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return b"ID3\x03\0\0" + size + content
