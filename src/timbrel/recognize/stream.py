"""Classify the windows of an audio stream as its samples arrive."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from timbrel.descriptors.frames import FrameStream
from timbrel.errors import TimbrelError
from timbrel.evaluate.votes import build_ballots
from timbrel.features.windows import HOP_S, WINDOW_S, Windower


class Label(NamedTuple):
    """The prediction for one window. ``confidence`` is the probability of ``instrument``."""

    start_s: float
    end_s: float
    instrument: str
    confidence: float


class Listener:
    """Label each window of a stream as soon as it ends, in constant memory.

    The labels are those of `describe_windows` on the whole sound, whatever the blocks' sizes.

    Parameters
    ----------
    model
        A classifier fitted on descriptors, with ``classes_`` and ``predict_proba``.
    sample_rate_hz
        The rate of the samples that `push` receives.
    window_s, hop_s
        The duration of a window, and the interval between the starts of windows.
    names
        The descriptors that ``model`` takes; by default its ``feature_names_in_``. No others are
        computed.
    step
        The step between analysed frames, as for the training windows of ``model``.
    """

    def __init__(
        self,
        model: Any,
        sample_rate_hz: float,
        *,
        window_s: float = WINDOW_S,
        hop_s: float = HOP_S,
        names: Iterable[str] | None = None,
        step: int = 1,
    ) -> None:
        names = getattr(model, "feature_names_in_", None) if names is None else names
        if names is None or not hasattr(model, "classes_"):
            raise TimbrelError("`model` must be fitted first, on a table of named descriptors")
        self._model = model
        self._windower = Windower(window_s, hop_s, names)
        self._frames = FrameStream(sample_rate_hz, self._windower.names, step)
        self._vote_counts = np.zeros(len(model.classes_))

    @property
    def instrument(self) -> str | None:
        """The plurality of all windows so far, or None before the first."""
        return (
            str(self._model.classes_[self._vote_counts.argmax()])
            if self._vote_counts.any()
            else None
        )

    def push(self, samples: ArrayLike, *, last: bool = False) -> list[Label]:
        """Append ``samples`` to the stream, and label the windows that they complete.

        Parameters
        ----------
        samples
            Shape (sample_count,) or (sample_count, channel_count).
        last
            Whether these are the final samples of the stream.

        Returns
        -------
        list of Label
            One for each completed window that is not silent, in order of time.
        """
        windows = self._windower.push(self._frames.push(samples, last=last), last=last)
        if windows is None:
            return []
        probabilities = np.asarray(self._model.predict_proba(windows.values))
        self._vote_counts += build_ballots(probabilities).sum(axis=0)
        rows, classes = windows.rows, self._model.classes_
        return [
            Label(start_s, end_s, str(classes[row.argmax()]), float(row.max()))
            for start_s, end_s, row in zip(
                rows["start_s"], rows["end_s"], probabilities, strict=True
            )
        ]

    def finish(self) -> list[Label]:
        """End the stream, and return the labels of the remaining windows."""
        return self.push(np.zeros(0, np.float32), last=True)
