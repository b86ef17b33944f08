import numpy as np

from timbrel.nn.activations import sigmoid
from timbrel.nn.training import train_network


def test_train_network_fits_exclusive_or_on_unscaled_features():
    features = np.random.default_rng(0).uniform(900, 1100, (2000, 2)).astype(np.float32)
    targets = (features[:, :1] > 1000) ^ (features[:, 1:] > 1000)
    network = train_network(
        features, lambda logits, rows: sigmoid(logits) - targets[rows], [32, 1], step_count=800
    )
    assert np.mean((network(features) > 0) == targets) > 0.95
