"""A progress bar for long work, shown only on a terminal."""

import sys
from collections.abc import Iterable

from timbrel.escaping import escape_controls


def track_progress[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    """Yield ``items``, and draw their count out of ``total`` on standard error."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    label = escape(escape_controls(description))
    return track(items, label, total, console=Console(stderr=True), transient=True)
