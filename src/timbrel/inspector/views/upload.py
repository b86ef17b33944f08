"""The view Your file, which classifies a file that the user drops on the page."""

from pathlib import Path

import pandas as pd
from bokeh.models.layouts import LayoutDOM

from timbrel.errors import TimbrelError
from timbrel.inspector.sound import create_clip
from timbrel.inspector.transfers import MAX_UPLOAD_BYTES
from timbrel.inspector.views import View
from timbrel.inspector.widgets import create_div, render_macro


class UploadView(View):
    """The shipped recogniser's prediction for a note or a solo. It needs no results."""

    def build_widgets(self) -> list[LayoutDOM]:
        self._result = create_div()
        self._latest_path: Path | None = None
        return [create_div(render_macro("drop_zone", MAX_UPLOAD_BYTES // 10**6)), self._result]

    def classify_upload(self, token: str, file_name: str) -> None:
        """Classify the upload ``token`` in the background, and show it as ``file_name``."""
        path = self._latest_path = self.session.uploads.path_by_token[token]
        self._result.text = render_macro("upload_result", file_name)

        def classify_file() -> None:
            try:
                probabilities, error_message = _predict_probabilities(path), ""
            except TimbrelError as error:
                probabilities, error_message = None, str(error)
            self.session.call_soon(self._show_result, path, file_name, probabilities, error_message)

        self.session.run_in_background(classify_file)

    def _show_result(
        self, path: Path, file_name: str, probabilities: pd.Series | None, error_message: str
    ) -> None:
        if path != self._latest_path:
            return
        self._result.text = render_macro("upload_result", file_name, probabilities, error_message)
        if probabilities is not None:
            clip = create_clip({"file": path, "start_s": 0, "end_s": None})
            self.sound.show_clip(
                clip, file_name, ["your file"], probabilities, model_label="the shipped model"
            )


def _predict_probabilities(path: Path) -> pd.Series:
    from timbrel.recognize.recognizer import Recognizer  # it would delay the first page

    recognizer = Recognizer.load()
    return pd.Series(recognizer.score_notes(path).compute_probabilities(), recognizer.classes_)
