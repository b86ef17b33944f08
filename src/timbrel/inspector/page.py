"""The page: the menu of views, the active view, and the selected sound."""

from functools import partial

from bokeh.events import DocumentReady
from bokeh.layouts import column

from timbrel.errors import TimbrelError
from timbrel.inspector.session import Session
from timbrel.inspector.sound import SoundPanel
from timbrel.inspector.transfers import MAX_UPLOAD_BYTES, UPLOAD_TOO_LARGE_MESSAGE
from timbrel.inspector.views import View
from timbrel.inspector.views.mistakes import MistakesView
from timbrel.inspector.views.mixes import MixesView
from timbrel.inspector.views.note_map import MapView
from timbrel.inspector.views.review import AuditView, CorrectionsView
from timbrel.inspector.views.rounds import RoundsView
from timbrel.inspector.views.solos import SolosView
from timbrel.inspector.views.upload import UploadView
from timbrel.inspector.widgets import TEMPLATES, create_div, render_macro

VIEWS: dict[str, type[View]] = {
    "Mistakes": MistakesView,
    "Map": MapView,
    "Rounds": RoundsView,
    "Audit": AuditView,
    "Corrections": CorrectionsView,
    "Solos": SolosView,
    "Mixes": MixesView,
    "Your file": UploadView,
}


class Page:
    """Fills a session's document. A view is built when it is first opened."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._sound = SoundPanel(session)
        self._views: dict[str, View] = {}
        self._active_view: View | None = None
        self._menu, self._view_error = create_div(name="menu"), create_div()
        self._main = column(self._view_error, sizing_mode="stretch_width", name="main")
        session.register_action("view", partial(session.call_muted, self._open_view))
        session.register_action("upload", self._receive_upload)
        session.register_action("step", self._move_selection)
        session.register_action("notice", session.show_notice)
        self._sound.editor.on_change = self._refresh_corrections
        self._open_view("Mistakes")
        document = session.document
        for root in self._menu, self._main, self._sound.heading, self._sound.layout:
            document.add_root(root)
        document.title = "timbrel inspector"
        document.template = TEMPLATES.get_template("page.html")
        document.template_variables.update(
            max_upload_bytes=MAX_UPLOAD_BYTES, too_large_message=UPLOAD_TOO_LARGE_MESSAGE
        )
        # Selecting the first mistake also loads the descriptors before the first click.
        document.on_event(DocumentReady, lambda event: session.call_muted(self._move_selection, 1))

    def _open_view(self, name: str) -> None:
        self._menu.text = render_macro("menu", VIEWS, name)
        self._view_error.text = ""
        if name not in self._views:
            try:
                self._views[name] = VIEWS[name](self._session, self._sound)
                self._main.children = [*self._main.children, self._views[name].layout]
            except TimbrelError as error:
                self._view_error.text = render_macro("view_error", str(error), name)
        self._active_view = self._views.get(name)
        for view in self._views.values():
            view.layout.visible = view is self._active_view
        self._refresh_corrections(False)

    def _receive_upload(self, token: str, file_name: str) -> None:
        self._open_view("Your file")
        assert isinstance(self._active_view, UploadView)
        self._active_view.classify_upload(token, file_name)

    def _move_selection(self, offset: int) -> None:
        if self._active_view and self._active_view.table:
            self._active_view.table.move_selection(offset)

    def _refresh_corrections(self, advance: bool) -> None:
        if self._active_view:
            self._active_view.refresh_corrections(advance=advance)
