"""Report sections: confidence on unseen databases, and the audit of the notes."""

from timbrel.evaluate import requirements
from timbrel.report.section import (
    Figure,
    Section,
    Tables,
)

_MIN_SUSPICION = 0.5


def _summarize_calibration(tables: Tables) -> str:
    pooled = tables["calibration"].drop_duplicates("classifier")  # the pooled row comes first
    clauses = [
        f"{row.classifier} is that confident of {row.sure_share_pct:.0f}% of the notes"
        + (f", and right on {row.sure_accuracy_pct:.1f}% of them" if row.sure_share_pct else "")
        for row in pooled.itertuples()
    ]
    return f"Over all databases: {'; '.join(clauses)}."


def _summarize_audit(tables: Tables) -> str:
    table = tables["audit"]
    return (
        f"{(table['suspicion'] >= _MIN_SUSPICION).sum()} of {len(table)} notes have a suspicion of "
        f"{_MIN_SUSPICION} or more. They stay in the study until a correction says otherwise."
    )


SECTIONS = [
    Section(
        title="Confidence",
        question="On an unseen database, is a classifier right when its confidence is 90% or more?",
        answer=_summarize_calibration,
        tables={
            "calibration": "Minus-1 predictions. The sure_ columns cover those with 90% "
            "confidence or more.",
            "calibration_curve": "The same predictions, grouped by confidence.",
        },
        requirements={"notes": [requirements.require_shared_instrument]},
        figures=[
            Figure(
                "calibration",
                "notes:plot_calibration",
                "Accuracy against confidence under Minus-1. Below the diagonal is overconfidence.",
                tables=["calibration_curve"],
            )
        ],
    ),
    Section(
        title="Audit",
        question="Which notes seem mislabelled, duplicated, clipped, silent or mistuned?",
        answer=_summarize_audit,
        tables={
            "audit": "Every note, worst first. A model checks the labels within each database."
        },
        requirements={"notes": [requirements.require_notes]},
    ),
]
