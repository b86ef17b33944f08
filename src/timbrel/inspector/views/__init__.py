"""The base class of the views, which `timbrel.inspector.page.VIEWS` lists."""

from bokeh.layouts import column
from bokeh.models.layouts import LayoutDOM

from timbrel.inspector.paged_table import PagedTable
from timbrel.inspector.session import Session
from timbrel.inspector.sound import SoundPanel


class View:
    """The left side of the page. The arrow keys move the selection of ``table``, if any."""

    table: PagedTable | None = None

    def __init__(self, session: Session, sound: SoundPanel) -> None:
        self.session, self.study, self.sound = session, session.study, sound
        self.layout = column(*self.build_widgets(), sizing_mode="stretch_width", spacing=6)

    def build_widgets(self) -> list[LayoutDOM]:
        """Return the widgets from top to bottom, or raise `TimbrelError` if results are missing."""
        raise NotImplementedError

    def refresh_corrections(self, *, advance: bool) -> None:
        """Show the corrections in force. ``advance`` is true after a relabelling or exclusion."""
        if self.table:
            self.table.render_page()
