"""A page without a browser, driven by the messages that the browser would send."""

import html
import io
import re
from itertools import count

import soundfile
from bokeh.document import Document
from bokeh.models import Div

from timbrel.datasets.corrections import get_active_corrections, read_corrections
from timbrel.inspector.page import Page
from timbrel.inspector.session import Session
from timbrel.inspector.study import StudyResults
from timbrel.inspector.transfers import DownloadTokens, UploadStore
from timbrel.store import read_table
from timbrel.taxonomy import Taxonomy


class PageDriver:
    def __init__(self, directory, results_directory=None):
        self.directory, self.document, self._sequence_numbers = directory, Document(), count()
        study = StudyResults(None, results_directory)
        self.session = session = Session(
            self.document, study, DownloadTokens(), UploadStore(directory)
        )
        # There is no event loop, so deferred calls run at once.
        session.call_soon = session.run_in_background = session.call_showing_errors
        Page(session)

    def send_message(self, *message):
        self.find_model(name="to_server").tags = [next(self._sequence_numbers), *message]

    def find_model(self, **query):
        return self.document.select_one(query)

    def get_html(self):
        return "".join(div.text for div in self.document.select({"type": Div}))

    def get_selected_title(self):
        return html.unescape(re.search("<h2>(.*)</h2>", self.find_model(name="heading").text)[1])

    def export_csv(self, name="results"):
        return self._download_url(
            re.search(rf'href="(\S+)" download="{name}.csv"', self.get_html())[1]
        )

    def export_table(self, name="results"):
        return read_table(io.BytesIO(self.export_csv(name)))

    def read_player_audio(self):
        """Return the samples and rate of the sound in the player."""
        url = self.find_model(name="to_browser").tags[1]
        return soundfile.read(io.BytesIO(self._download_url(url)))

    def read_active_corrections(self):
        corrections = read_corrections(self.directory / "corrections.csv", Taxonomy())
        active = get_active_corrections(corrections).values()
        return {
            correction.path: correction.instrument or correction.action for correction in active
        }

    def _download_url(self, url):
        return self.session.downloads.encode_download(url.removeprefix("/download/"))[1]
