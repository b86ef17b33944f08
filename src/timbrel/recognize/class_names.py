"""Validate the instrument names that a user gives to train or to restrict a model."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from timbrel.errors import TimbrelError
from timbrel.taxonomy import Taxonomy

UNKNOWN = "unknown"  # the prediction for a sound that is not an instrument


def check_training_labels(labels: Iterable[str]) -> None:
    """Raise `TimbrelError` if ``labels`` includes `UNKNOWN` or has fewer than two classes."""
    names = sorted(set(labels))
    if UNKNOWN in names:
        raise TimbrelError(
            f"the label {UNKNOWN!r} is reserved for sounds that are not instruments; "
            "rename that class"
        )
    if len(names) < 2:
        detail = f"the only label is {names[0]!r}" if names else "there is no label"
        raise TimbrelError(f"training needs sounds of at least two instruments; {detail}")


def resolve_instruments(instruments: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Map instrument names, in any spelling that the taxonomy accepts, to a model's classes.

    Parameters
    ----------
    instruments
        Names or aliases, such as ``"Vn"`` or ``"Double bass"``.
    classes
        The instruments of the model.

    Returns
    -------
    list of str
        One of ``classes`` for each of ``instruments``, in order and with repetitions.

    Raises
    ------
    TimbrelError
        If ``instruments`` is empty, or an item matches none of ``classes``.
    """
    taxonomy = _build_taxonomy(tuple(classes))
    spellings = [instruments] if isinstance(instruments, str) else list(instruments)
    names = [taxonomy.find_instrument(spelling) or spelling for spelling in spellings]
    missing = [name for name in names if name not in classes]
    if missing or not names:
        problem = f"the model lacks {missing[0]!r}" if missing else "`instruments` is empty"
        raise TimbrelError(f"{problem}; choose from {', '.join(classes)}")
    return names


@lru_cache
def _build_taxonomy(classes: tuple[str, ...]) -> Taxonomy:
    return Taxonomy([{"name": name} for name in classes])
