import tracemalloc

import numpy as np
import pytest
from descriptor_sounds import RATE_HZ, synthesize_noise, synthesize_played_note

from timbrel import TimbrelError
from timbrel.descriptors.frames import Frames, FrameStream, analyse


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
@pytest.mark.parametrize("split_count", [1, 9, 400])
def test_frame_stream_equals_analyse(rate_hz, split_count):
    sound = np.tile(synthesize_played_note(rate_hz), 4)
    split_indexes = np.sort(
        np.random.default_rng(split_count).integers(len(sound), size=split_count)
    )
    stream = FrameStream(rate_hz)
    parts = [*map(stream.push, np.split(sound, [0, *split_indexes])), stream.finish()]
    np.testing.assert_array_equal(Frames.concat(parts).values, analyse(sound, rate_hz).values)
    assert parts[-1].end_s == pytest.approx(6)
    with pytest.raises(TimbrelError, match="has ended"):
        stream.push(sound)


def test_frame_stream_uses_constant_memory():
    stream, second = FrameStream(RATE_HZ), synthesize_noise(1)
    stream.push(second)
    tracemalloc.start()
    for _ in range(30):
        stream.push(second)
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held_bytes < 3 * second.nbytes
