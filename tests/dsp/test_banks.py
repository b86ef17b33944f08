import numpy as np

from timbrel.dsp import banks

VALUES = np.random.default_rng(0).random((5, 12), np.float32)


def test_filter_bank_equals_matrix_product():
    weights = np.triu(np.tril(np.arange(1, 49).reshape(4, 12), 6), 2)
    np.testing.assert_allclose(banks.FilterBank(weights)(VALUES), VALUES @ weights.T, 1e-6)


def test_build_bands_includes_only_lower_edges():
    bank = banks.build_bands(np.arange(12), [0, 4, 8, 12], mean=True)
    bands = VALUES.reshape(5, 3, 4)
    np.testing.assert_allclose(bank(VALUES), bands.mean(axis=2), 1e-6)
    np.testing.assert_array_equal(bank.find_maxima(VALUES), bands.max(axis=2))
