"""Report sections: duets and mixes."""

from typing import TYPE_CHECKING

from timbrel.evaluate import requirements
from timbrel.report.section import (
    Figure,
    Requirement,
    Section,
    Tables,
    add_unknown_players_caveat,
    format_means,
    select_rows,
)

if TYPE_CHECKING:
    import pandas as pd

_SEED_INTERVAL = (
    "with a 95% t interval over seeds, widened to cover the Wilson interval of one seed"
)
_MAX_SHORT_NOTE_S = 0.5
_MIXES = {"solos": [requirements.require_mixable_solos]}
_DUETS: dict[str, list[Requirement]] = {
    "solos": [requirements.require_mixable_solos],
    "ensembles": [requirements.require_duets],
}


def _format_instrument_grades(table: pd.DataFrame) -> str:
    return format_means(table, "method", "instrument_pct")


def _format_f_measures(table: pd.DataFrame) -> str:
    scores = (f"{row.f_measure:.2f} with {row.voices} voices" for row in table.itertuples())
    return ", ".join(scores) or "not measured, since no notes are annotated"


def _summarize_variants(tables: Tables) -> str:
    table = tables["duets_variants"].query(
        "descriptors == 'full' and min_note_s == min_note_s.min()"
    )
    return f"The Instrument grade: {format_means(table, 'variant', 'instrument_pct')}."


def _summarize_lengths(tables: Tables) -> str:
    table = tables["chunk_lengths"]
    is_short = table["length_s"] <= _MAX_SHORT_NOTE_S
    return (
        f"Accuracy, as the mean over bins up to {_MAX_SHORT_NOTE_S} s: "
        f"{format_means(table[is_short], 'method')}. "
        f"Over longer bins: {format_means(table[~is_short], 'method')}."
    )


def _summarize_feature_search(tables: Tables) -> str:
    held_out, leaky = (
        format_means(
            tables[name].query("method == 'source_reduction'"), "direction", "duet_instrument_pct"
        )
        for name in ("feature_search", "feature_search_leaky")
    )
    return (
        f"The duet instrument grade, ideally 50%, after each search: {held_out}. "
        f"Searching on the test duets themselves, which leaks, gives: {leaky}."
    )


def _summarize_mixes(tables: Tables, name: str, lineup: str) -> str:
    table = select_rows(tables["mixes_mean"], lineup=lineup, trained_on="solos_and_mixes")
    return (
        f"The Instrument grade, as the mean over numbers of voices: "
        f"{_format_instrument_grades(tables[name])}. "
        f"When also trained on notes from other players' mixes: {_format_instrument_grades(table)}."
    )


SECTIONS = [
    Section(
        title="Finding the pitches",
        question="How well are pitches and notes found, when the number of voices is not given?",
        answer=lambda tables: (
            f"F over frames is {_format_f_measures(tables['multipitch'])}. "
            f"F over notes is {_format_f_measures(tables['multipitch_notes'])}."
        ),
        tables={
            "multipitch": "Pitches within half a semitone, in subsets of each piece's parts.",
            "multipitch_notes": "Notes that also start within 50 ms.",
            "multipitch_per_piece": "Both, for each piece.",
        },
        requirements={"ensembles": [requirements.require_annotations]},
        figures=[
            Figure(
                "multipitch",
                "mixes:plot_multipitch",
                "Finding pitches.",
                tables=["multipitch", "multipitch_notes"],
            )
        ],
    ),
    Section(
        title="Duets and larger ensembles",
        question="Which instrument plays each note of a piece, when all its players are unseen?",
        answer=lambda tables: (
            "The Instrument grade, as the mean over sizes: "
            f"{_format_instrument_grades(tables['duets'])}."
        ),
        tables={
            "duets": "Every grade, with the truth taken from the separate parts.",
            "duets_per_piece": "Each piece.",
            "duets_per_instrument": "Each instrument's accuracy, and its share of the net lengths.",
            "duets_roll": "The notes of the piano roll.",
        },
        requirements={
            "solos": [requirements.require_mixable_solos],
            "ensembles": [requirements.require_pieces],
        },
        figures=[
            Figure("duets", "mixes:plot_grades_by_voices", "Grades on the ensembles' pieces."),
            Figure(
                "duets_roll", "mixes:plot_duets_roll", "The truth, and each method's predictions."
            ),
        ],
    ),
    Section(
        title="Variants of source reduction",
        question="Do anti-chunks, prolongation, other peak pickers or a longer window "
        "help in duets?",
        answer=_summarize_variants,
        tables={
            "duets_variants": "Each variant against the default, and two unfiltered baselines."
        },
        requirements=_DUETS,
        figures=[
            Figure("duets_variants", "mixes:plot_duets_variants", "Variants of source reduction.")
        ],
    ),
    Section(
        title="The length of a note",
        question="Are longer notes of duets classified better?",
        answer=_summarize_lengths,
        tables={
            "chunk_lengths": "Notes by length; the 2 s bin also holds all that are longer.",
            "chunk_lengths_training": "The same, trained on windows of 1 s or of 0.5 s.",
            "chunk_lengths_minimum": "What a longer minimum gains in grade and loses in coverage.",
        },
        requirements=_DUETS,
        figures=[
            Figure("chunk_lengths", "mixes:plot_chunk_lengths", "Accuracy by the length of a note.")
        ],
    ),
    Section(
        title="Features for duets",
        question="Does a greedy search find features that beat the full set on other "
        "players' duets?",
        answer=_summarize_feature_search,
        tables={
            "feature_search": "Searched on mixes of two solos, and scored on held-out duets.",
            "feature_search_leaky": "Leaky, as in the papers: searched and scored on those duets.",
            "feature_search_steps": "Each step, with the grade on the mixes that were searched.",
        },
        requirements=_DUETS,
        figures=[
            Figure(
                "feature_search",
                "mixes:plot_feature_search",
                "The duet instrument grade after each search.",
                tables=["feature_search", "feature_search_leaky"],
            )
        ],
    ),
    Section(
        title="Resynthesis",
        question="How much of an instrument survives when its notes are rebuilt from "
        "their partials?",
        answer=lambda tables: (
            "In solos, as the mean over instruments: "
            f"{format_means(select_rows(tables['resynthesis_solos'], instrument='mean'), 'method')}"
            ". With two voices, the Instrument grade is: "
            f"{_format_instrument_grades(tables['resynthesis_duets'])}."
        ),
        tables={
            "resynthesis_solos": "Resynthesised notes beside untouched 1 s windows.",
            "resynthesis_solos_paper_instruments": "The same among the papers' five instruments.",
            "resynthesis_duets": "Two voices: the ensembles' pieces, and mixes of all instruments.",
            "resynthesis_duets_conditions": "Also the papers' instruments, and longer notes.",
        },
        requirements=_MIXES | {"ensembles": []},
        figures=[
            Figure("resynthesis_solos", "mixes:plot_resynthesis_solos", "Resynthesis of solos."),
            Figure("resynthesis_duets", "mixes:plot_resynthesis_duets", "Grades with two voices."),
        ],
    ),
    Section(
        title="Mixes of solos",
        question="Which instrument plays each note, as more unrelated solos are mixed?",
        answer=lambda tables: (
            f"{_summarize_mixes(tables, 'mixes', 'all')} "
            "Sounds are played here only if their data is shareable."
        ),
        tables={
            "mixes": f"All instruments: the mean over seeds, {_SEED_INTERVAL}.",
            "mixes_mean": "The mean over numbers of voices, for each line-up and training.",
            "mixes_conditions": "Each line-up, training and minimum length of a note.",
            "mixes_per_instrument": "Each instrument's accuracy, and its share of the net lengths.",
            "mixes_confusions": "How often each instrument was classified as each other.",
        },
        requirements=_MIXES,
        figures=[
            Figure(
                "mixes", "mixes:plot_grades_by_voices", "Grades on mixes of all the instruments."
            ),
            Figure(
                "mixes_confusions",
                "mixes:plot_confusions",
                "Confusions in mixes, as percentages of each true instrument.",
            ),
        ],
        sounds="mixes",
    ),
    Section(
        title="Mixes of the papers' instruments",
        question="What do the methods give on mixes of bassoon, cello, clarinet, flute and violin?",
        answer=lambda tables: _summarize_mixes(tables, "mixes_paper_instruments", "papers"),
        tables={"mixes_paper_instruments": f"The mean over seeds, {_SEED_INTERVAL}."},
        requirements={"solos": [requirements.require_paper_line_up]},
        figures=[
            Figure(
                "mixes_paper_instruments",
                "mixes:plot_grades_by_voices",
                "Grades on mixes of the papers' five instruments.",
            )
        ],
    ),
    Section(
        title="Dropping uncertain notes",
        question="Does it help to drop the notes least like their predicted instrument?",
        answer=lambda tables: (
            "The Instrument grade goes from "
            f"{format_means(tables['mixes_miqr'], 'method', 'instrument_before_pct')} "
            f"to {_format_instrument_grades(tables['mixes_miqr'])}. "
            "With the dropped notes counted as wrong it is "
            f"{format_means(tables['mixes_miqr'], 'method', 'instrument_dropped_as_wrong_pct')}."
        ),
        tables={
            "mixes_miqr": "Grades of the notes that MIQR keeps, in mixes of all the instruments.",
            "mixes_miqr_conditions": "Each line-up and minimum length of a note.",
        },
        requirements=_MIXES,
        figures=[Figure("mixes_miqr", "mixes:plot_miqr", "The Instrument grade with MIQR.")],
    ),
]
SECTIONS = [add_unknown_players_caveat(section) for section in SECTIONS]
