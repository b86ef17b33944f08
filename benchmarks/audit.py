"""How many swapped labels the audit ranks near the top.

    python benchmarks/audit.py DATABASE

Each round gives 30 notes another instrument's label, and counts them among the first 45. Labels
come from the index alone, and no trained weights are used. The second kind of swap is harder: the
new label is of the same family.
"""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from timbrel.features.directories import LocalStudy, extract_directories
from timbrel.features.extractor import Extractor
from timbrel.recognize.audit import rank_sounds
from timbrel.taxonomy import Taxonomy

SWAP_COUNT, TOP_COUNT, ROUND_COUNT = 30, 45, 8


def count_detected_swaps(examples, rejected, seed, within_family):
    rng = np.random.default_rng(seed)
    labels = examples.rows["instrument"].to_numpy(object).copy()
    names = np.unique(labels)
    families = np.array(Taxonomy().get_labels(names, "family"))
    swapped_paths = []
    for row_index in rng.permutation(len(labels)):
        is_candidate = names != labels[row_index]
        if within_family:
            is_candidate &= families == families[~is_candidate]
        if is_candidate.any() and len(swapped_paths) < SWAP_COUNT:
            labels[row_index] = rng.choice(names[is_candidate])
            swapped_paths.append(examples.rows["path"][row_index])
    table = rank_sounds(examples.assign(instrument=labels), rejected, Taxonomy())
    return int(table["path"][:TOP_COUNT].isin(swapped_paths).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    with threadpool_limits(1):
        directories = [parser.parse_args().database]
        database = extract_directories(
            directories,
            "notes",
            LocalStudy.load(),
            Extractor("recognize.audit:extract_audit_features"),
        )
        for name, within_family in (("any other", False), ("same family", True)):
            counts = [
                count_detected_swaps(*database, seed, within_family) for seed in range(ROUND_COUNT)
            ]
            print(f"{name}: of {SWAP_COUNT} swapped, the first {TOP_COUNT} include {counts}")
