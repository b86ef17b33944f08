"""The Gaussian mixture baseline."""

import numpy as np

from timbrel.learn.essid.mixtures import GmmClassifier


def test_predict_windows_classifies_every_window(make_frames):
    X, y = make_frames(60, 1)
    labels = GmmClassifier().fit(*make_frames()).predict_windows(X, np.arange(len(X)) // 20)
    assert list(labels) == list(y[::20])


def test_fit_accepts_one_frame_per_class(make_frames):
    X, y = make_frames(1)
    assert list(GmmClassifier().fit(X, y).predict(X)) == list(y)
