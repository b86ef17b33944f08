"""The real-time set: the descriptors that elimination keeps, pooled from one frame in six."""

from collections.abc import Iterable
from typing import NamedTuple

from numpy.typing import ArrayLike

from timbrel.descriptors import sets
from timbrel.errors import TimbrelError
from timbrel.evaluate.players import subsample_rows
from timbrel.evaluate.predict import fit_estimator
from timbrel.learn.elimination import Elimination
from timbrel.learn.pipelines import make_pipeline
from timbrel.recognize.stream import Listener
from timbrel.recognize.windows import configure_for_windows, describe_windows
from timbrel.store import Examples

STEP = 6  # between analysed frames
DESCRIPTOR_COUNT = 200
_MAX_WINDOWS_PER_INSTRUMENT = 150  # for training
# Descriptors of a whole span need every frame, and those of level depend on the recording's gain.
CANDIDATES = tuple(
    name for name in sets.FULL if not name.endswith(".span") and name not in sets.LEVEL_DEPENDENT
)


def select_realtime_descriptors(windows: Examples, keep: int = DESCRIPTOR_COUNT) -> list[str]:
    """Return the names of the ``keep`` descriptors that elimination selects on ``windows``."""
    selector = Elimination(keep).fit(windows.values[list(CANDIDATES)], windows.rows["instrument"])
    return list(selector.get_feature_names_out())


class Solo(NamedTuple):
    """A labelled recording. Those of one player or session share a ``source``."""

    samples: ArrayLike
    sample_rate_hz: float
    instrument: str
    source: str


class RealTime:
    """Select the real-time descriptor set from labelled solos, and fit LDA+KNN on it.

    Parameters
    ----------
    solos
        The training recordings.
    keep
        The number of descriptors to select.

    Attributes
    ----------
    names : list of str
        The selected descriptors.
    model : sklearn.pipeline.Pipeline
        The fitted classifier of windows.
    """

    def __init__(self, solos: Iterable[Solo], keep: int = DESCRIPTOR_COUNT) -> None:
        windows = Examples.concat(
            describe_windows(samples, rate_hz, names=CANDIDATES, step=STEP).assign(
                instrument=instrument, source=source, solo=source
            )
            for samples, rate_hz, instrument, source in solos
        )
        if not len(windows):
            raise TimbrelError("`solos` is empty; training needs labelled recordings")
        windows = windows.take(subsample_rows(windows.rows, _MAX_WINDOWS_PER_INSTRUMENT))
        self.names = select_realtime_descriptors(windows, keep)
        classifier = configure_for_windows(make_pipeline("lda_knn"))
        self.model = fit_estimator(windows.select(self.names), classifier)

    def listen(self, sample_rate_hz: float) -> Listener:
        """Return a `Listener` that classifies a stream of samples at ``sample_rate_hz``."""
        return Listener(self.model, sample_rate_hz, step=STEP)
