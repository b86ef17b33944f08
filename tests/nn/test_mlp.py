import numpy as np

from timbrel.nn.mlp import Network


def test_network_rectifies_hidden_layers_only():
    network = Network([np.array([[1.0, -1], [0, 0]]), np.array([[1.0], [1], [-5]])])
    assert network(np.array([[2.0], [-3]])).tolist() == [[-3], [-2]]


def test_from_arrays_restores_order_of_more_than_ten_layers():
    network = Network([np.full((2, 1), index, np.float32) for index in range(12)])
    arrays = network.to_arrays("first") | Network(network.layers[:1]).to_arrays("second")
    np.testing.assert_equal(Network.from_arrays(arrays, "first").layers, network.layers)
