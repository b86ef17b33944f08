"""A small class tree, and frames whose class means follow it."""

import numpy as np
import pytest

CLASS_MEANS = [(-3, 0), (-3, 1.2), (1, 2), (1.6, 2.4), (2.2, 2), (2, -1)]


@pytest.fixture(scope="session")
def paths():
    return {
        "guitar": ("pizzicato", "plucked"),
        "piano": ("pizzicato", "hammered"),
        "cello": ("sustained", "bowed"),
        "viola": ("sustained", "bowed"),
        "violin": ("sustained", "bowed"),
        "horn": ("sustained", "brass"),
    }


@pytest.fixture(scope="session")
def make_frames(paths):
    def make_frames(frames_per_class=60, seed=0):
        means = np.repeat(CLASS_MEANS, frames_per_class, axis=0)
        noise = np.random.default_rng(seed).normal(0, 0.4, means.shape)
        return means + noise, np.repeat(list(paths), frames_per_class)

    return make_frames
