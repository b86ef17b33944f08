"""Report sections: solos, by Livshin's methods and by Essid's."""

from typing import TYPE_CHECKING

from timbrel.evaluate import requirements
from timbrel.report.section import (
    Figure,
    Section,
    Tables,
    add_unknown_players_caveat,
    format_means,
    select_finest_taxonomy,
    select_rows,
)

if TYPE_CHECKING:
    import pandas as pd

_SECOND_SOURCE = {"solos": [requirements.require_second_source]}
_TWO_INSTRUMENTS = {"solos": [requirements.require_two_instruments]}
_DROPPED = "Dropped windows count as wrong in windows_pct, and not at all in kept_windows_pct."


def _format_grades(table: pd.DataFrame, by: str, **values: str) -> str:
    table = select_rows(table, **values)
    windows, solos = format_means(table, by, "windows_pct"), format_means(table, by, "solos_pct")
    return f"windows: {windows}; solos: {solos}"


def _format_grades_by_number(table: pd.DataFrame, by: str, template: str) -> str:
    return _format_grades(table.assign(label=table[by].map(template.format)), "label")


def _summarize_minus1_solo(tables: Tables) -> str:
    seven = tables["solos_minus1_solo_papers_instruments"]
    return (
        "As the mean over instruments, "
        f"{_format_grades(tables['solos_minus1_solo'], 'classifier', instrument='mean')}. "
        "Among the papers' instruments alone, with LDA+KNN, "
        f"{_format_grades(seven, 'instruments', instrument='mean')}. "
        "The papers report 88.1% of windows correct among seven instruments, on other recordings."
    )


def _summarize_dropping(tables: Tables) -> str:
    tested = select_rows(tables["solos_outliers"], classifier="lda_knn", training="none")
    agreed = select_rows(tables["solos_intersection"], taxonomy="instrument")
    return (
        "Solos classified correctly after the confidence filter: "
        f"{format_means(tables['solos_confidence'], 'filter', 'solos_pct')}. "
        f"By intersection: {format_means(agreed, 'method', 'solos_pct')}. "
        f"By LDA+KNN without outlying test windows: {format_means(tested, 'test', 'solos_pct')}, "
        f"keeping these shares of the windows: {format_means(tested, 'test', 'coverage_pct')}."
    )


def _summarize_groups(tables: Tables) -> str:
    minus1 = select_finest_taxonomy(tables["solos_minus1_db"])
    return (
        "By all the others, as the mean over groups, "
        f"{_format_grades(minus1, 'classifier', database='mean')}. "
        f"By one other, {_format_grades(tables['solos_mutual'], 'classifier')}."
    )


def _summarize_window_size(tables: Tables) -> str:
    table = select_rows(tables["solos_window_size"], classifier="lda_knn")
    return f"For LDA+KNN, {_format_grades_by_number(table, 'window_s', 'at {:g} s')}."


def _summarize_down_up(tables: Tables) -> str:
    table = select_rows(tables["down_up"], taxonomy="articulation")
    return (
        "Solos given the right articulation by the ratio alone, and by classifiers with and "
        f"without it: {format_means(table, 'method', 'solos_pct')}."
    )


def _summarize_note_training(tables: Tables) -> str:
    glued = select_rows(tables["solos_glued"], classifier="lda_knn", tested_on="real")
    segmented = select_rows(tables["solos_note_based"], cut="notes")
    return (
        f"On the solos, by the training data of LDA+KNN, {_format_grades(glued, 'trained_on')}. "
        "Solos classified correctly after segmentation into notes, by training data: "
        f"{format_means(segmented, 'trained_on', 'solos_pct')}. "
        "No model is trained on notes by the players of its test solos."
    )


def _summarize_hierarchy(tables: Tables) -> str:
    whole = tables["solos_hierarchy"].query("stage in ('flat', 'chained')")
    return f"As the mean of both classifiers, {_format_grades(whole, 'stage')}."


SECTIONS = [
    Section(
        title="Minus-1 Solo",
        question="Which instrument plays a solo, when its player and recording are held out?",
        answer=_summarize_minus1_solo,
        tables={
            "solos_minus1_solo": "The share of windows classified correctly, and of solos by "
            "plurality vote, with 95% bootstrap intervals over sources, widened to cover the "
            "Wilson interval over sources.",
            "solos": "What each instrument has. Coverage is the share of windows not in pauses.",
            "solos_minus1_solo_papers_instruments": "LDA+KNN on the papers' seven instruments, "
            "and on the five of them that are sustained.",
            "solos_minus1_solo_per_solo": "Each solo's prediction.",
            "solos_minus1_solo_confusions": "Windows by true and predicted instrument.",
        },
        requirements=_SECOND_SOURCE,
        figures=[
            Figure(
                "solos_minus1_solo",
                "solos:plot_minus1_solo",
                "Both grades of each instrument, with 95% intervals.",
            ),
            Figure(
                "solos_minus1_solo_confusions",
                "solos:plot_window_confusions",
                "Confusions, as percentages of true windows.",
            ),
            Figure(
                "solos_timeline",
                "solos:plot_timelines",
                "The windows of a good, a middling and a poor solo. Height shows confidence.",
            ),
        ],
    ),
    Section(
        title="Bandwidth",
        question="Do the classifiers depend on a recording's bandwidth?",
        answer=lambda tables: (
            "With the test solos as recorded, and low-passed at 8 kHz, "
            f"{_format_grades(tables['solos_minus1_solo_low_pass'], 'test')}."
        ),
        tables={
            "solos_minus1_solo_low_pass": "The same models on both versions of each test solo."
        },
        requirements=_SECOND_SOURCE,
    ),
    Section(
        title="Groups of solos",
        question="How well is a group of solos classified by all the others, or by one other?",
        answer=_summarize_groups,
        tables={
            "solos_minus1_db": "Minus-1 DB. Unless the solos come as several databases, the "
            "groups are sources assigned at random.",
            "solos_minus1_db_per_class": "The same predictions, by instrument.",
            "solos_minus1_db_double_hop": "With every second window only.",
            "solos_mutual": "Each group, classified by each other one.",
        },
        requirements=_SECOND_SOURCE,
        figures=[
            Figure(
                "solos_minus1_db",
                "solos:plot_minus1_db",
                "Both grades of each group, with 95% intervals.",
            )
        ],
    ),
    Section(
        title="Self-classification of solos",
        question="How much does training on windows of the test solos inflate accuracy?",
        answer=lambda tables: (
            f"With whole sources held out, {_format_grades(tables['solos_self'], 'classifier')}. "
            "With windows split at random, as in the papers, "
            f"{_format_grades(tables['solos_self_leaky'], 'classifier', windows='overlapping')}."
        ),
        tables={
            "solos_self": "Trained on two thirds of each instrument's sources, tested on the rest.",
            "solos_self_leaky": "A leaky comparison: one recording's windows are on both sides.",
        },
        requirements=_SECOND_SOURCE,
    ),
    Section(
        title="Window size",
        question="How long should a window be?",
        answer=_summarize_window_size,
        tables={"solos_window_size": "Minus-1 DB with windows of each length."},
        requirements=_SECOND_SOURCE,
        figures=[
            Figure(
                "solos_window_size",
                "solos:plot_window_size",
                "Both grades by the length of a window.",
            )
        ],
    ),
    Section(
        title="Dropping uncertain windows",
        question="Are solos classified better if uncertain windows lose their vote?",
        answer=_summarize_dropping,
        tables={
            "solos_intersection": "Only windows on which LDA+KNN and all the networks agree vote. "
            f"A solo that loses them all counts as wrong. {_DROPPED}",
            "solos_confidence": f"The more confident half of each solo's windows vote. {_DROPPED}",
            "solos_outliers": "Outliers are removed from training, from the test or from both, by "
            f"ranges measured in training. {_DROPPED}",
        },
        requirements=_SECOND_SOURCE,
    ),
    Section(
        title="Staged training",
        question="At what error should a network stop training?",
        answer=lambda tables: (
            "By squared error, "
            f"{_format_grades_by_number(tables['solos_staged'], 'mse_goal', '({:g})')}. "
            "Choosing the goal for both grades on training or, leakily, on test solos gives "
            f"{_format_grades(tables['solos_staged_best'], 'chosen_on', best_for='both')}."
        ),
        tables={
            "solos_staged": "Minus-1 DB as the error falls, averaged over the networks.",
            "solos_staged_best": "The best goal for each grade; the median, where groups differ.",
        },
        requirements=_TWO_INSTRUMENTS,
    ),
    Section(
        title="Articulation first",
        question="Does it help to classify pizzicato against sustained before the instrument?",
        answer=_summarize_hierarchy,
        tables={
            "solos_hierarchy": "The chained hierarchy inherits its first level's mistakes. The "
            "level_2 rows are given the true articulation, as in the papers."
        },
        requirements=_SECOND_SOURCE,
        figures=[
            Figure(
                "solos_hierarchy",
                "solos:plot_hierarchy",
                "The hierarchy, its levels, and the flat classifier.",
            )
        ],
    ),
    Section(
        title="The down/up ratio",
        question="Can the ratio of falls to rises in loudness tell pizzicato from sustained?",
        answer=_summarize_down_up,
        tables={
            "down_up": "The ratio as a rule, with the papers' threshold or one tuned in training; "
            "and as a descriptor of each window.",
            "down_up_rank": "Its rank in elimination, best first, with each group left out.",
        },
        requirements=_TWO_INSTRUMENTS,
    ),
    Section(
        title="The real-time set",
        question="What is lost with few, cheap descriptors, and is one-vs-all better?",
        answer=lambda tables: (
            f"With LDA+KNN, {_format_grades(tables['solos_realtime'], 'descriptors')}. "
            f"On the real-time set, {_format_grades(tables['solos_one_vs_all'], 'method')}."
        ),
        tables={
            "solos_realtime": "The set is selected anew for each fold, without its sources.",
            "solos_one_vs_all": "One classifier for all instruments, or one for each.",
            "solos_realtime_seven_instruments": "Both sets on the papers' instruments.",
            "solos_one_vs_all_seven_instruments": "Both methods on the papers' instruments.",
            "solos_realtime_set": "The set that all these solos select, for use on new ones.",
        },
        requirements=_TWO_INSTRUMENTS,
    ),
    Section(
        title="Training on notes for solos",
        question="Can a classifier trained on single notes classify solos?",
        answer=_summarize_note_training,
        tables={
            "solos_glued": "Notes are concatenated into solos, which form one more group.",
            "solos_glued_per_class": "The same, by instrument.",
            "solos_note_based": "Solos are cut into notes or into fixed windows, which vote. For "
            "notes, windows_pct is the share of notes.",
        },
        requirements=_SECOND_SOURCE | {"notes": [requirements.require_notes]},
    ),
    Section(
        title="Essid's taxonomies",
        question="Is a tree of SVMs better than a flat GMM, and a learned tree better than "
        "the families?",
        answer=lambda tables: (
            "As the mean over instruments, the right decisions are: "
            f"{format_means(select_rows(tables['taxonomies'], instrument='mean'), 'system')}."
        ),
        tables={
            "taxonomies": "Decisions over runs of frames, in folds of whole sources. Coverage is "
            "the share of sounding frames that fall in a whole run.",
            "taxonomies_nodes": "Each node's accuracy on single frames that belong under it.",
            "taxonomies_node_confusions": "The branches that each instrument's frames took.",
            "taxonomies_confusions": "Decisions by true and predicted instrument.",
            "taxonomies_features": "How many folds selected each feature.",
        },
        requirements=_TWO_INSTRUMENTS,
        figures=[
            Figure(
                "taxonomies",
                "solos:plot_taxonomies",
                "The three systems on each instrument, with 95% intervals.",
            ),
            Figure(
                "taxonomies_trees",
                "solos:plot_trees",
                "The family tree, and the tree that one fold learned.",
            ),
            Figure(
                "taxonomies_confusions",
                "solos:plot_decision_confusions",
                "Confusions, as percentages of true decisions.",
            ),
        ],
    ),
]
SECTIONS = [add_unknown_players_caveat(section) for section in SECTIONS]
