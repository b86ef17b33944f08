"""The exceptions whose messages are written for users."""


class TimbrelError(ValueError):
    """Bad input. The message names the cause and what to change."""


class UnsupportedError(TimbrelError):
    """The data cannot support an experiment. The message says what it needs."""


class UnknownInstrumentError(TimbrelError):
    """The label ``name`` is not in the taxonomy; ``nearest_name`` is the most similar that is."""

    def __init__(self, name: str, nearest_name: str) -> None:
        super().__init__(name, nearest_name)
        self.name, self.nearest_name = name, nearest_name

    @property
    def remedy(self) -> str:
        """The end of the message, which says how to add the instrument to a study."""
        return (
            "add it to the config as "
            f"`instruments: [{{name: {self.name!r}, family: FAMILY, articulation: sustained}}]`"
        )

    def __str__(self) -> str:
        return (
            f"unknown instrument {self.name!r}; the nearest known name is {self.nearest_name!r}. "
            f"Correct it, or {self.remedy}"
        )


def find_cause[Cause: BaseException](error: BaseException, kind: type[Cause]) -> Cause | None:
    """Return the first exception of type ``kind`` in the ``__cause__`` chain of ``error``."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, kind):
        cause = cause.__cause__
    return cause


def raise_if_disk_error(error: TimbrelError, path: str) -> None:
    """Raise if ``error`` came from the disk, such as EIO or ESTALE, not from the content.

    The rejection of a sound is cached by its content, so a transient failure must not cause one.
    """
    if type(error.__cause__) is OSError:
        raise TimbrelError(f"{path}: {error}; check the disk and run again") from error
