"""Report sections: the contents of the databases, and their rejections and corrections."""

from timbrel.evaluate import requirements
from timbrel.report.section import (
    Figure,
    Section,
    Tables,
)


def _summarize_databases(tables: Tables) -> str:
    databases = tables["databases"]
    database_counts = databases.groupby("instrument").size()
    return (
        f"{databases['notes'].sum():,} notes of {len(database_counts)} instruments, in "
        f"{databases['database'].nunique()} databases. {(database_counts > 1).sum()} of the "
        "instruments are in "
        "more than one database, as a test across databases needs."
    )


def _summarize_review(tables: Tables) -> str:
    duplicates, corrections = tables["duplicates"], tables["corrections"]
    unmatched_count = list(corrections["applied"]).count(False)
    return (
        f"Sounds rejected: {len(tables['rejected']):,}. Recordings that occur more than once: "
        f"{duplicates['recording'].nunique():,}; the copies of one are never on both sides of a "
        f"split. Corrections in force: {len(corrections) - unmatched_count:,}"
        + (
            f", and {unmatched_count:,} more that match no note of this study."
            if unmatched_count
            else "."
        )
    )


SECTIONS = [
    Section(
        title="Databases",
        question="What does each database of notes hold?",
        answer=_summarize_databases,
        tables={
            "databases": "Usable notes, the recordings behind them, and their labelled pitch range."
        },
        requirements={"notes": [requirements.require_notes]},
        figures=[
            Figure(
                "databases",
                "notes:plot_pitch_ranges",
                "Each instrument's labelled pitch range and number of notes, by database.",
            )
        ],
    ),
    Section(
        title="Rejections, duplicates and corrections",
        question="Which sounds were rejected, duplicated or relabelled?",
        answer=_summarize_review,
        tables={
            "rejected": "Each sound that was rejected, and why.",
            "duplicates": "Sounds that are one recording. A similarity of 1 is an exact copy.",
            "corrections": "The corrections in force, and the label that each note had.",
        },
    ),
]
