"""Report sections: bad samples and their removal."""

from timbrel.evaluate import requirements
from timbrel.report.section import (
    Figure,
    Section,
    Tables,
    add_one_class_caveat,
    format_means,
    select_finest_taxonomy,
    select_rows,
)


def _format_methods(tables: Tables, name: str) -> str:
    return format_means(select_finest_taxonomy(tables[name]), "method")


def _summarize_bad_samples(tables: Tables) -> str:
    counts = select_finest_taxonomy(tables["bad_samples_counts"])
    own = select_rows(counts, judged_by="own_database")
    return (
        f"Of {own['notes'].sum()} notes classified by their own database, "
        f"{own['wrong_for_some_k'].sum()} are wrong for some K and "
        f"{own['wrong_for_every_k'].sum()} for every K. As in the papers, LDA is fitted on all the "
        "notes first, so these counts are a list to listen to, not a measure of accuracy."
    )


def _summarize_contamination(tables: Tables) -> str:
    table = tables["contamination"].query("kind == 'all' and allowed_loss_pct == 1")
    results = "; ".join(
        f"{row.method} {row.bad_removed_pct:.1f}% for {row.good_lost_pct:.2f}%"
        for row in table.itertuples()
    )
    accuracy = tables["contamination_accuracy"].query(
        "protocol == 'clean' and allowed_loss_pct == 1"
    )
    return (
        f"Faults removed for good notes lost, when 1% may be lost: {results}. "
        f"Accuracy on untouched notes after each: {format_means(accuracy, 'method')}."
    )


SECTIONS = [
    Section(
        title="Bad samples",
        question="Which notes do their nearest neighbours misclassify?",
        answer=_summarize_bad_samples,
        tables={
            "bad_samples_counts": "Notes misclassified by leave-one-out, for K from 1 to 20.",
            "bad_samples": "Each such note, worst first.",
        },
        requirements={"notes": [requirements.require_large_database]},
    ),
    Section(
        title="Outlier removal",
        question="Does removing outliers help a database to classify itself?",
        answer=lambda tables: (
            f"Cleaning the training notes: {_format_methods(tables, 'outlier_removal')}. "
            "Cleaning before the split removes hard test notes too, and claims "
            f"{_format_methods(tables, 'outlier_removal_leaky')}."
        ),
        tables={
            "outlier_removal": "LDA+KNN after cleaning each round's training notes.",
            "outlier_removal_leaky": "Leaky: the whole database cleaned before the split.",
        },
        requirements={"notes": [requirements.require_large_database]},
    ),
    Section(
        title="Outlier removal under Minus-1",
        question="Does cleaning the training databases help on an unseen one?",
        answer=lambda tables: (
            f"As the mean over databases: {_format_methods(tables, 'outlier_minus1')}."
        ),
        tables={"outlier_minus1": "LDA+KNN; the tested database is never cleaned."},
        requirements={"notes": [requirements.require_large_minus1]},
        figures=[
            Figure(
                "outlier_minus1",
                "notes:plot_outlier_minus1",
                "What cleaning adds to Minus-1: a dot for each database, a bar for their mean.",
            )
        ],
    ),
    Section(
        title="Planted faults",
        question="With swapped labels and three kinds of random rows planted, which "
        "remover finds them?",
        answer=_summarize_contamination,
        tables={
            "contamination": "Thresholds are set without the planted rows: our cleaner sets its "
            "own, and the others' are tuned on other faults. The loss is the one measured.",
            "contamination_curves": "Leaky: thresholds set knowing which rows are good.",
            "contamination_accuracy": "Clean: faults and cleaning in the training notes alone. "
            "Leaky: the cleaned database classifies itself, as in the papers.",
        },
        requirements={"notes": [requirements.require_large_database]},
        figures=[
            Figure(
                "contamination",
                "notes:plot_contamination",
                "Faults removed against good notes lost. Lines sweep the threshold; large marks "
                "are the thresholds set blind.",
                tables=["contamination", "contamination_curves"],
            )
        ],
    ),
]
SECTIONS = [add_one_class_caveat(section) for section in SECTIONS]
