"""Platt scaling and pairwise coupling, against the distributions that generated the data."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from timbrel.learn.essid.pairwise import couple_probabilities, fit_platt_sigmoid


def test_couple_probabilities_of_even_pairs_is_uniform():
    assert couple_probabilities(np.full((1, 190), 0.5), 20) == pytest.approx(np.full((1, 20), 0.05))


def test_couple_probabilities_recovers_consistent_probabilities():
    expected = np.random.default_rng(0).dirichlet(np.ones(5), 200)
    pairwise = np.column_stack([p / (p + q) for p, q in combinations(expected.T, 2)])
    np.testing.assert_allclose(couple_probabilities(pairwise, 5), expected, atol=0.01)


def test_couple_probabilities_preserves_row_sums_of_cyclic_pairs():
    (p,) = couple_probabilities(np.array([[0.9, 0.4, 0.7]]), 3)
    row_sums = (p[:, None] / (p[:, None] + p)).sum(axis=1) - 0.5
    assert row_sums == pytest.approx([1.3, 0.8, 0.9], abs=0.002)


def test_fit_platt_sigmoid_recovers_parameters_with_positive_slope():
    rng = np.random.default_rng(0)
    margins, weights = rng.normal(size=20_000), np.ones(20_000)
    is_positive = rng.random(len(margins)) < expit(2 * margins - 0.5)
    assert fit_platt_sigmoid(margins, is_positive, weights) == pytest.approx([2, -0.5], abs=0.08)
    assert fit_platt_sigmoid(-margins, is_positive, weights)[0] > 0
