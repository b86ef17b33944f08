"""Class trees, and the distances by which classes are clustered."""

import numpy as np
import pytest

from timbrel.learn.essid.trees import (
    DISTANCES,
    Density,
    cluster_classes,
    compute_bhattacharyya_distance,
    compute_symmetric_divergence,
    iter_nodes,
)


def test_iter_nodes_skips_nodes_with_one_branch(paths):
    assert [(node.name, node.level, list(node.branches)) for node in iter_nodes(paths)] == [
        ("all", 1, ["sustained", "pizzicato"]),
        ("sustained", 2, ["bowed", "horn"]),
        ("bowed", 3, ["cello", "viola", "violin"]),
        ("pizzicato", 2, ["guitar", "piano"]),
    ]


def test_distances_match_hand_computation():
    densities = Density(np.zeros(1), np.eye(1)), Density(np.ones(1), 4 * np.eye(1))
    assert compute_symmetric_divergence(*densities) == pytest.approx((4 + 1) / 2 + (1 + 1) / 8 - 1)
    assert compute_bhattacharyya_distance(*densities) == pytest.approx(1 / 20 + np.log(2.5 / 2) / 2)


@pytest.mark.parametrize("distance", DISTANCES)
def test_cluster_classes_joins_nearest_classes(make_frames, distance):
    paths = cluster_classes(*make_frames(), 0.1, distance, 0)
    assert paths["piano"][0] == "guitar + piano"
    assert "viola" in paths["cello"][1]
