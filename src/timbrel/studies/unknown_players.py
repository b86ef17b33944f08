"""Flag the tables on solos and mixes whose splits may have one player on both sides."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import pandas as pd

from timbrel.store import Examples

UNKNOWN_PLAYERS = "players_unknown"


def flag_unknown_players[**P, R](experiment: Callable[P, R]) -> Callable[P, R]:
    """Append the column ``players_unknown`` to each table that ``experiment`` returns.

    It is true if the index column of that name is true in any row of the experiment's arguments,
    which are `Examples` or lists of them. ``experiment`` returns a table or a dict that holds some.
    """

    @wraps(experiment)
    def run_experiment(*args: P.args, **kwargs: P.kwargs) -> Any:
        is_unknown = _has_unknown_players([*args, *kwargs.values()])
        return _append_flag(experiment(*args, **kwargs), is_unknown)

    return run_experiment


def _has_unknown_players(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_has_unknown_players, value))
    if isinstance(value, Examples) and UNKNOWN_PLAYERS in value.rows:
        return bool(value.rows[UNKNOWN_PLAYERS].any())
    return False


def _append_flag(result: object, is_unknown: bool) -> object:
    if isinstance(result, dict):
        return {name: _append_flag(value, is_unknown) for name, value in result.items()}
    if isinstance(result, pd.DataFrame):
        return result.assign(**{UNKNOWN_PLAYERS: is_unknown})
    return result
