"""Report sections: choosing descriptors, and controls."""

from collections import defaultdict
from collections.abc import Sequence

from timbrel.evaluate import requirements
from timbrel.report.section import (
    NO_SCORES,
    Figure,
    Requirement,
    Section,
    Tables,
    add_one_class_caveat,
    format_means,
    select_finest_taxonomy,
    select_rows,
)

_LEAKY_COLUMN = "leaky_accuracy_pct"
_MAX_COMPARED_DESCRIPTORS = 45  # the answer compares selectors at the largest size up to this


def _summarize_elimination(tables: Tables) -> str:
    sets = select_finest_taxonomy(tables["elimination_sets"])
    by_set = sets.groupby(["protocol", "set"])[["descriptors", "accuracy_pct"]].mean()
    texts: dict[tuple[str, str], str] = defaultdict(lambda: NO_SCORES)
    for key, count, accuracy_pct in by_set.itertuples():
        texts[key] = f"{count:.0f} descriptors for {accuracy_pct:.1f}%"
    return (
        f"As the mean over databases, the best set has {texts['clean', 'best']}, and "
        f"the smallest within 10% of it {texts['clean', 'within_10_of_best']}. "
        "Ranking on all the notes and choosing the size on the test results, as the papers did, "
        f"claims {texts['leaky', 'best']}, and {texts['leaky', 'within_10_of_best']}."
    )


def _summarize_selectors(tables: Tables) -> str:
    table = tables["elimination_selectors"]
    size = table["descriptors"][table["descriptors"] <= _MAX_COMPARED_DESCRIPTORS].max()
    whole = table[table["descriptors"] == table["descriptors"].max()]
    return (
        f"With {size} descriptors, as the mean over databases: "
        f"{format_means(table[table['descriptors'] == size], 'selector')}. "
        f"With all of them: {whole['accuracy_pct'].mean():.1f}%."
    )


def _summarize_normalization(tables: Tables) -> str:
    sets = select_finest_taxonomy(tables["normalization"])
    whole = select_finest_taxonomy(tables["normalization_all_descriptors"])
    best = format_means(select_rows(sets, set="best"), "rank_scaling")
    with_lda = format_means(select_rows(whole, classifier="lda_knn"), "scaling")
    without_lda = format_means(select_rows(whole, classifier="knn"), "scaling")
    return (
        f"The best set, by the scaling that ranked it: {best}. With all descriptors, LDA+KNN "
        f"gives {with_lda}, since LDA undoes any scaling; KNN alone gives {without_lda}."
    )


def _summarize_descriptor_sets(tables: Tables) -> str:
    groups = tables["descriptor_sets"].groupby("classifier", sort=False)
    return " ".join(f"With {name}: {format_means(table, 'set')}." for name, table in groups)


def _summarize_descriptor_audit(tables: Tables) -> str:
    table = tables["descriptor_audit"]
    constant = table["descriptor"][table["constant"]]
    by_level = table["descriptor"][table["level_dependent"]]
    return (
        f"Of {len(table)} descriptors, {len(constant)} are constant over these notes, and "
        f"{len(by_level)} change by over 10% with "
        f"level{': ' * bool(len(by_level))}{', '.join(by_level)}."
    )


def _summarize_note_length(tables: Tables) -> str:
    table = select_finest_taxonomy(tables["note_length"])
    table = table.assign(length=(table["length_s"].astype(str) + " s").fillna("whole"))
    shortened = select_rows(table, learned_from="notes_cut_alike")
    whole = select_rows(table, learned_from="whole_notes")
    return (
        f"Trained on notes cut to the same length: {format_means(shortened, 'length')}. "
        f"Trained on whole notes: {format_means(whole, 'length')}."
    )


def _build_breakdown_section(
    column: str, question: str, requirement: Requirement, figures: Sequence[Figure] = ()
) -> Section:
    name = f"minus1_by_{column}"
    return Section(
        title=f"Minus-1 by {column}",
        question=question,
        answer=lambda tables: (
            "As the mean over databases and classifiers: "
            f"{format_means(select_finest_taxonomy(tables[name]), column)}. "
            "The groups hold different instruments, so compare within a database."
        ),
        tables={
            name: f"The Minus-1 predictions, scored by {column}.",
            f"{name}_mutual": "The same for LDA+KNN trained on one database, as in the papers.",
        },
        requirements={"notes": [requirement]},
        figures=figures,
    )


def _summarize_leaks(tables: Tables) -> str:
    joint = select_finest_taxonomy(tables["joint_lda"])
    others = tables["joint_lda_other_leaks"].groupby("leak")[["accuracy_pct", _LEAKY_COLUMN]].mean()
    others_text = "; ".join(
        f"{leak.replace('_', ' ')}, {clean:.1f}% to {leaky:.1f}%"
        for leak, clean, leaky in others.itertuples()
    )
    return (
        f"One database classifies another at {joint['accuracy_pct'].mean():.1f}%. Fitting LDA on "
        f"both, test labels included, claims {joint[_LEAKY_COLUMN].mean():.1f}%. "
        f"Other leaks: {others_text}."
    )


def _summarize_random_labels(tables: Tables) -> str:
    table = tables["random_labels"]
    errors = table.groupby("data", sort=False)["training_mse"].min()
    errors_text = ", ".join(f"{name} {error:.4f}" for name, error in errors.items())
    return (
        f"The least training error: {errors_text}. "
        f"Accuracy on unseen notes: {format_means(table, 'data')}, where chance is "
        f"{table['chance_pct'].mean():.1f}%."
    )


def _summarize_epochs(tables: Tables) -> str:
    table = select_finest_taxonomy(tables["net_epochs"])
    epochs = table.groupby("scaling")["epochs"].mean()
    return (
        f"Mean epochs: {', '.join(f'{name} {count:.0f}' for name, count in epochs.items())}. "
        f"Accuracy: {format_means(table, 'scaling')}."
    )


SECTIONS = [
    Section(
        title="Descriptor elimination",
        question="How few descriptors does a database need to classify itself?",
        answer=_summarize_elimination,
        tables={
            "elimination_sets": "The papers' three sets. Clean: ranked, and the size chosen, on "
            "each round's training notes; the size is the mean over the rounds that found one.",
            "elimination": "LDA+KNN with the remaining descriptors, ranked on training "
            "notes alone.",
            "elimination_leaky": "Leaky: the same, ranked on all the database's notes.",
            "elimination_ranking": "Each database's ranking on all its notes; 1 was "
            "eliminated last.",
        },
        requirements={"notes": [requirements.require_large_database]},
        figures=[
            Figure(
                "elimination",
                "selection:plot_elimination",
                "Accuracy as descriptors are eliminated. Dotted lines are leaky.",
                tables=["elimination", "elimination_leaky"],
            )
        ],
    ),
    Section(
        title="Other selectors",
        question="Do mutual information or ReliefF choose descriptors that transfer better to an "
        "unseen database?",
        answer=_summarize_selectors,
        tables={"elimination_selectors": "Minus-1 with LDA+KNN, ranked on the training databases."},
        requirements={"notes": [requirements.require_large_minus1]},
        figures=[
            Figure(
                "elimination_selectors",
                "selection:plot_elimination_selectors",
                "Minus-1 accuracy, as the mean over databases.",
            )
        ],
    ),
    Section(
        title="Scaling",
        question="Does it matter how descriptors are scaled, for ranking and for classifying?",
        answer=_summarize_normalization,
        tables={
            "normalization": "Elimination's three sets under each pair of scalings.",
            "normalization_all_descriptors": "Each scaling, with and without LDA.",
        },
        requirements={"notes": [requirements.require_large_database]},
    ),
    Section(
        title="Descriptor sets",
        question="Under Minus-1, does the full set beat the old one, and the legacy "
        "selector's choice?",
        answer=_summarize_descriptor_sets,
        tables={"descriptor_sets": "The old set is a stand-in: the papers do not list theirs."},
        requirements={"notes": [requirements.require_large_minus1]},
        figures=[
            Figure("descriptor_sets", "selection:plot_descriptor_sets", "Minus-1 with each set.")
        ],
    ),
    Section(
        title="Descriptor audit",
        question="Is any descriptor constant, or dependent on the level of the recording?",
        answer=_summarize_descriptor_audit,
        tables={"descriptor_audit": "Each descriptor's mean change when notes are normalised."},
        requirements={"notes": [requirements.require_notes]},
    ),
    Section(
        title="Note length",
        question="How much of a note does a classifier need?",
        answer=_summarize_note_length,
        tables={
            "note_length": "Minus-1 with LDA+KNN on the start of each note; empty means whole."
        },
        requirements={"notes": [requirements.require_large_minus1]},
        figures=[
            Figure(
                "note_length",
                "selection:plot_note_length",
                "Minus-1 accuracy against note length, as the mean over databases.",
            )
        ],
    ),
    _build_breakdown_section(
        "dynamic",
        "Are soft notes harder to classify than loud ones?",
        requirements.require_dynamics,
        [Figure("minus1_by_dynamic", "selection:plot_minus1_by_dynamic", "Minus-1 by dynamic.")],
    ),
    _build_breakdown_section(
        "vibrato", "Does vibrato make a note harder to classify?", requirements.require_vibrato
    ),
    Section(
        title="Joint LDA and other leaks",
        question="How much do the papers' leaks inflate accuracy? The leaky scores are "
        "not results.",
        answer=_summarize_leaks,
        tables={
            "joint_lda": "LDA fitted on the training database; leaky: on both databases.",
            "joint_lda_other_leaks": "Min-max ranges taken with the test notes (KNN, Minus-1); K "
            "chosen on them (LDA+KNN, Minus-1); LDA fitted once before leave-one-out.",
        },
        requirements={"notes": [requirements.require_large_minus1]},
        figures=[
            Figure("joint_lda", "selection:plot_joint_lda", "A point for each pair of databases.")
        ],
    ),
    Section(
        title="Random labels",
        question="Can the network fit random labels as well as it fits the true ones?",
        answer=_summarize_random_labels,
        tables={"random_labels": "bp80 on two thirds of all notes, tested on the rest."},
        requirements={"notes": [requirements.require_large_database]},
    ),
    Section(
        title="Epochs",
        question="Does the network converge sooner with z-scores than with min-max scaling?",
        answer=_summarize_epochs,
        tables={"net_epochs": "bp80 on two thirds of each database, tested on the rest."},
        requirements={"notes": [requirements.require_large_database]},
    ),
]
SECTIONS = [add_one_class_caveat(section) for section in SECTIONS]
