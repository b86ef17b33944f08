"""The interface of feature extractors. The workflow imports it on every run, so it stays light."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Extractor:
    """A function from audio to features, and its options.

    Parameters
    ----------
    function
        ``module:function``, relative to the package. It is called as
        ``function(samples, sample_rate_hz, **options)``, with mono float32 samples at the file's
        own rate. It returns `Examples` with one or more rows, and with the same values for every
        sound; or it raises `TimbrelError` to reject the sound.
    options
        Its keyword arguments, as JSON values.
    """

    function: str
    options: Mapping[str, Any] = field(default_factory=dict)


def limit_duration[F: Callable[..., Any]](max_duration_s: float) -> Callable[[F], F]:
    """Declare that an extractor's function uses only ``max_duration_s`` after leading silence.

    The rest of a longer file is then not read.
    """

    def set_limit(function: F) -> F:
        vars(function)["max_duration_s"] = max_duration_s
        return function

    return set_limit
