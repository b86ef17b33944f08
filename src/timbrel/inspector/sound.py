"""The panel beside every view, which plays and plots the selected sound."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from bokeh.layouts import column

from timbrel import audio
from timbrel.errors import TimbrelError
from timbrel.inspector.correction_editor import CorrectionEditor
from timbrel.inspector.notes import NotePredictions, StudyNotes, find_sound_index, load_notes
from timbrel.inspector.plots import SignalPlots
from timbrel.inspector.session import Session
from timbrel.inspector.widgets import create_div, render_macro

# Returns mono samples and their rate in Hz, so that nothing is read until it is needed.
type Clip = Callable[[], tuple[np.ndarray, int]]

MAX_CLIP_S = 600
_RATE_HZ = 44_100
_PLAYBACK_PEAK = 0.7
_TABLE_ROW_COUNT = 5
_MIN_PROBABILITY = 0.005  # less would round to 0%


def create_clip(row: Any) -> Clip:
    """Return a clip of the ``file``, ``start_s`` and ``end_s`` of ``row``, up to `MAX_CLIP_S`."""
    file, start_s, end_s = row["file"], float(row["start_s"]), row["end_s"]
    end_s = start_s + MAX_CLIP_S if pd.isna(end_s) else min(end_s, start_s + MAX_CLIP_S)

    def read_span() -> tuple[np.ndarray, int]:
        try:
            return audio.read(file, rate_hz=_RATE_HZ, start_s=start_s, end_s=end_s)
        except TimbrelError as error:
            raise TimbrelError(f"This sound cannot be played: {error}.") from error

    return read_span


def encode_wav(clip: Clip) -> bytes:
    """Return ``clip`` as a WAV file, at a fixed peak so that quiet notes can be compared."""
    samples, rate_hz = clip()
    peak = np.abs(samples).max(initial=1e-9)
    buffer = io.BytesIO()
    soundfile.write(buffer, samples * (_PLAYBACK_PEAK / peak), rate_hz, "PCM_16", format="WAV")
    return buffer.getvalue()


class SoundPanel:
    """Plays and plots one sound, with its probabilities, neighbours and unusual descriptors."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.default_predictions: NotePredictions | None = None  # those chosen in Mistakes
        self.editor = CorrectionEditor(session)
        self.heading = create_div(render_macro("no_sound"), name="heading")
        self._plots, self._tables = SignalPlots(), create_div(name="sound_tables")
        parts = self.editor.layout, self._plots.layout, self._tables
        self.layout = column(*parts, sizing_mode="stretch_width", name="sound", visible=False)

    def show_clip(
        self,
        clip: Clip,
        title: str,
        details: Sequence[str],
        probabilities: pd.Series | None = None,
        truth: str = "",
        model_label: str = "",
    ) -> None:
        """Show a sound that cannot be corrected, with the ``probabilities`` of ``model_label``."""
        self.editor.select_note(None)
        self._load_clip(clip, title, details)
        top_classes = _select_top_classes(probabilities, truth)
        self._tables.text = render_macro("probabilities", top_classes, truth, model_label)

    def show_note(
        self,
        notes: StudyNotes,
        note_index: int,
        predictions: NotePredictions | None = None,
        prediction_index: int | None = None,
        suggestion: str = "",
        reason: str = "",
    ) -> None:
        """Show a note with one prediction: by default its first in ``default_predictions``.

        ``suggestion`` is the instrument to preselect for relabelling, and ``reason`` is shown
        under the heading.
        """
        row, default = notes.rows.iloc[note_index], self.default_predictions
        if predictions is None and default and default.notes is notes:
            predictions, prediction_index = default, default.find_prediction(note_index)
        self._load_note(row, reason)
        if predictions and prediction_index is not None:
            taxonomy = predictions.taxonomy
            train_indices = predictions.find_train_indices(prediction_index)
            probabilities = predictions.probabilities.loc[prediction_index]
            model_label = predictions.format_model_label(prediction_index)
        else:
            train_indices = np.flatnonzero(notes.source_codes != notes.source_codes[note_index])
            taxonomy, probabilities, model_label = "instrument", None, ""
        neighbours = notes.find_neighbours(note_index, train_indices, taxonomy, _TABLE_ROW_COUNT)
        neighbours["url"] = [self._create_url(create_clip(row)) for _, row in neighbours.iterrows()]
        unusual = notes.find_unusual_descriptors(note_index, _TABLE_ROW_COUNT)
        top_classes = _select_top_classes(probabilities, row[taxonomy])
        predicted = top_classes.index[top_classes > 0] if taxonomy == "instrument" else []
        candidates = [suggestion, *predicted, *neighbours["instrument"]]
        others = (name for name in candidates if name not in ("", row["instrument"]))
        self.editor.suggest_instrument(next(others, ""))
        self._tables.text = (
            render_macro("probabilities", top_classes, row[taxonomy], model_label)
            + render_macro("nearest", neighbours, row["instrument"], is_tested=bool(model_label))
            + render_macro("unusual", unusual, row["instrument"])
        )

    def show_prediction(self, predictions: NotePredictions, index: int) -> None:
        """Show the note of prediction ``index``."""
        note_index = predictions.rows.at[index, "note_index"]
        self.show_note(predictions.notes, note_index, predictions, index)

    def show_table_row(self, table_row: pd.Series, suggestion: str = "", reason: str = "") -> None:
        """Show the note that ``table_row`` refers to, even if the study rejected or excluded it."""
        self.editor.select_note(None)
        study, database = self._session.study, table_row["database"]
        notes = load_notes(study)
        if (index := find_sound_index(notes.rows, table_row)) is not None:
            self.show_note(notes, index, suggestion=suggestion, reason=reason)
            return
        index_rows = study.load_examples(f"index/notes/{database}.h5").rows
        if (index := find_sound_index(index_rows, table_row)) is None:
            raise TimbrelError(f"{database} no longer holds {table_row['path']}.")
        self._load_note(index_rows.iloc[index], reason)
        self.editor.suggest_instrument(suggestion)

    def _create_url(self, clip: Clip) -> str:
        return self._session.downloads.create_url("audio/wav", partial(encode_wav, clip))

    def _load_note(self, row: pd.Series, reason: str) -> None:
        self.editor.select_note(row)
        self.editor.suggest_instrument("")
        self._load_clip(create_clip(row), row["path"], list_details(row), reason)

    def _load_clip(self, clip: Clip, title: str, details: Sequence[str], reason: str = "") -> None:
        try:
            signal, error_message = clip(), ""
        except TimbrelError as error:
            signal, error_message = (np.zeros(0, np.float32), _RATE_HZ), str(error)
        self._session.load_audio(self._create_url(clip), play=not error_message)
        self.heading.text = render_macro("heading", title, details, error_message or reason)
        self._plots.show_signal(*signal)
        self._tables.text = ""
        self.layout.visible = True


def list_details(row: pd.Series) -> list[str]:
    """Return the labels, pitch and span of an index ``row``, omitting the empty ones."""
    pitch = f"MIDI {row['pitch']:g}" if pd.notna(row["pitch"]) else ""
    span = f"{row['start_s']:.2f}–{row['end_s']:.2f} s" if pd.notna(row["end_s"]) else ""
    details = row["instrument"], row["database"], pitch, row["dynamic"], row["technique"], span
    return [detail for detail in details if detail]


def _select_top_classes(probabilities: pd.Series | None, truth: str) -> pd.Series:
    """Return the highest ``probabilities`` in descending order, always including ``truth``."""
    if probabilities is None:
        return pd.Series([], dtype=float)
    ranked = probabilities.sort_values(ascending=False, kind="stable")
    is_top = (np.arange(len(ranked)) < _TABLE_ROW_COUNT - 1) & (ranked >= _MIN_PROBABILITY)
    return ranked[is_top | (ranked.index == truth)]
