"""The state that the parts of one open page share, and its messages to and from ``page.js``."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from bokeh.document import Document
from bokeh.models import CustomJS

from timbrel.errors import TimbrelError
from timbrel.inspector.study import StudyResults
from timbrel.inspector.transfers import DownloadTokens, UploadStore
from timbrel.inspector.widgets import create_div, render_macro


class MessageChannel:
    """Carries JSON values to and from ``receiveMessage`` and ``sendMessage`` in ``page.js``.

    Bokeh synchronises only the properties of models, so each direction uses the ``tags`` of a
    hidden Div. The first tag is a sequence number, which makes a repeated message a change.
    """

    def __init__(self, document: Document, on_message: Callable[..., None]) -> None:
        self._sequence_numbers = count()
        to_server, self._to_browser = create_div(name="to_server"), create_div(name="to_browser")
        to_server.on_change("tags", lambda attr, old, new: on_message(*new[1:]))
        callback = CustomJS(code="receiveMessage(...cb_obj.tags.slice(1))")
        self._to_browser.js_on_change("tags", callback)
        document.add_root(to_server)
        document.add_root(self._to_browser)

    def send_message(self, *message: Any) -> None:
        """Call ``receiveMessage`` in the browser with the arguments ``message``."""
        self._to_browser.tags = [next(self._sequence_numbers), *message]


class Session:
    """One open page: its document, its actions and its notice."""

    def __init__(
        self,
        document: Document,
        study: StudyResults,
        downloads: DownloadTokens,
        uploads: UploadStore,
    ) -> None:
        self.document, self.study = document, study
        self.downloads, self.uploads = downloads, uploads
        self._handler_by_action: dict[str, Callable[..., None]] = {}
        self._is_muted = False
        self._channel = MessageChannel(document, self._dispatch_action)
        self._notice = create_div(name="notice")
        document.add_root(self._notice)

    def register_action(self, action: str, handler: Callable[..., None]) -> None:
        """Call ``handler`` when the browser sends ``action``.

        A click on an element with ``data-action`` sends it, with ``data-value`` as the argument.
        """
        self._handler_by_action[action] = handler

    def watch_widgets(
        self, callback: Callable[[], None], *widgets: Any, attribute: str = "value"
    ) -> None:
        """Call ``callback`` whenever ``attribute`` of one of ``widgets`` changes."""

        def handle_change(attr: str, old: Any, new: Any) -> None:
            self.call_showing_errors(callback)

        for widget in widgets:
            widget.on_change(attribute, handle_change)

    def show_notice(self, message: str) -> None:
        """Show ``message`` until it is clicked or the next action; "" clears it."""
        self._notice.text = render_macro("notice", message) if message else ""

    def load_audio(self, url: str, *, play: bool) -> None:
        """Load ``url`` into the player, and start it if ``play`` is true outside `call_muted`."""
        self._channel.send_message(url, play and not self._is_muted)

    def call_showing_errors(self, function: Callable[..., None], *arguments: Any) -> None:
        """Call ``function``, and show a `TimbrelError` as a notice. Other errors propagate."""
        try:
            function(*arguments)
        except TimbrelError as error:
            self.show_notice(str(error))
        except Exception:
            self.show_notice(
                "That failed. The terminal that runs `timbrel inspect` has the details."
            )
            raise

    def call_muted(self, function: Callable[..., None], *arguments: Any) -> None:
        """Call ``function`` without starting playback of any sound that it selects."""
        self._is_muted = True
        try:
            self.call_showing_errors(function, *arguments)
        finally:
            self._is_muted = False

    def call_soon(self, function: Callable[..., None], *arguments: Any) -> None:
        """Schedule ``function`` for the next tick of the event loop. This is thread-safe."""
        self.document.add_next_tick_callback(
            partial(self.call_showing_errors, function, *arguments)
        )

    def run_in_background(self, task: Callable[[], None]) -> None:
        """Run ``task`` in a thread. It may modify the document only through `call_soon`."""

        def raise_error(error: Exception) -> None:
            raise error

        def run_task() -> None:
            try:
                task()
            except Exception as error:
                self.call_soon(raise_error, error)

        threading.Thread(target=run_task, daemon=True).start()

    def _dispatch_action(self, action: str, *arguments: Any) -> None:
        self.show_notice("")
        if action in self._handler_by_action:
            self.call_showing_errors(self._handler_by_action[action], *arguments)
