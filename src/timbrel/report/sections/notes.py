"""Report sections: the protocols on single notes."""

from timbrel.evaluate import requirements
from timbrel.report.section import (
    Figure,
    Section,
    Tables,
    format_means,
    select_finest_taxonomy,
)
from timbrel.taxonomy import find_finest_taxonomy

_PER_CLASS_CAPTION = "Each class: predictions counted, accuracy and commonest mistake."
_CONFUSIONS_CAPTION = "How often each class was classified as each other."


def _format_accuracy(tables: Tables, name: str, column: str = "accuracy_pct") -> str:
    table = select_finest_taxonomy(tables[name])
    means = format_means(table, "classifier", column)
    return f"{means} (by {find_finest_taxonomy(table['taxonomy'])})"


SECTIONS = [
    Section(
        title="Self-classification",
        question="How well does a database classify itself, training on two thirds and testing "
        "on the rest?",
        answer=lambda tables: (
            f"As the mean over databases: {_format_accuracy(tables, 'self_classification')}. "
            f"With the databases merged: {_format_accuracy(tables, 'self_classification_merged')}. "
            "Training and test share players, rooms and microphones, so these scores "
            "are optimistic."
        ),
        tables={
            "self_classification": "Mean accuracy over random splits, with a 95% t interval over "
            "the splits, widened to cover the Wilson interval of one split.",
            "self_classification_merged": "The same, with all the databases as one.",
            "self_classification_leave_one_out": "Recordings classified by all the rest of their "
            "database, with everything refitted for each.",
            "self_classification_per_class": _PER_CLASS_CAPTION,
            "self_classification_confusions": _CONFUSIONS_CAPTION,
        },
        requirements={"notes": [requirements.require_repeated_instrument]},
        figures=[
            Figure("self_classification", "notes:plot_accuracy", "Self-classification."),
            Figure(
                "self_classification_confusions",
                "notes:plot_confusions",
                "Confusions within databases, as percentages of each true class.",
            ),
        ],
    ),
    Section(
        title="Mutual classification",
        question="How well does one database classify another?",
        answer=lambda tables: f"As the mean over all pairs: {_format_accuracy(tables, 'mutual')}.",
        tables={
            "mutual": "Each database, classified by a model trained on one other.",
            "mutual_per_class": _PER_CLASS_CAPTION,
            "mutual_confusions": _CONFUSIONS_CAPTION,
        },
        requirements={"notes": [requirements.require_shared_instrument]},
        figures=[
            Figure("mutual", "notes:plot_mutual", "Accuracy (%) on the classes that a pair shares.")
        ],
    ),
    Section(
        title="Minus-1",
        question="How well is a database classified by a model trained on all the others?",
        answer=lambda tables: (
            f"As the mean over databases: {_format_accuracy(tables, 'minus1')}. "
            "With each class weighted equally: "
            f"{_format_accuracy(tables, 'minus1', 'class_mean_pct')}."
        ),
        tables={
            "minus1_mean": "The unweighted mean over databases.",
            "minus1": "Each database, with a 95% Wilson interval over its notes.",
            "minus1_per_class": _PER_CLASS_CAPTION,
            "minus1_confusions": _CONFUSIONS_CAPTION,
        },
        requirements={"notes": [requirements.require_shared_instrument]},
        figures=[
            Figure("minus1", "notes:plot_accuracy", "Minus-1 accuracy, with 95% intervals."),
            Figure(
                "minus1_confusions",
                "notes:plot_confusions",
                "Confusions under Minus-1, as percentages of each true class.",
            ),
        ],
    ),
    Section(
        title="Accuracy lost on an unseen database",
        question="How much of a database's score on itself is lost when it is held out "
        "of training?",
        answer=lambda tables: (
            f"Accuracy goes from {_format_accuracy(tables, 'self_classification')} "
            f"to {_format_accuracy(tables, 'minus1')}."
        ),
        requirements={
            "notes": [
                requirements.require_repeated_instrument,
                requirements.require_shared_instrument,
            ]
        },
        figures=[
            Figure(
                "self_and_minus1",
                "notes:plot_self_and_minus1",
                "Self-classification beside Minus-1, with 95% intervals.",
                tables=["self_classification", "minus1"],
            )
        ],
    ),
    Section(
        title="Minus-1 on the papers' instruments",
        question="What does Minus-1 give on the seven instruments that the papers' "
        "databases share?",
        answer=lambda tables: (
            f"As the mean over databases: {_format_accuracy(tables, 'minus1_seven_instruments')}."
        ),
        tables={
            "minus1_seven_instruments": "Bassoon, cello, clarinet, contrabass, flute, "
            "horn and oboe."
        },
        requirements={"notes": [requirements.require_paper_instruments]},
    ),
]
