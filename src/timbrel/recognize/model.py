"""The fitted parameters of a recogniser, and their mapping to a weight file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from timbrel.descriptors.note_analysis import NAMES
from timbrel.errors import TimbrelError
from timbrel.learn.local_lda_weights import LocalDiscriminants, LocalLdaWeights, LogScaler
from timbrel.nn.mlp import Network
from timbrel.outputs import check_output, write_output
from timbrel.weights import Weights, encode_weights, read_weights, report_damage

SHIPPED_MODEL_PATH = Path(__file__).with_name("shipped.h5")
_WEIGHTS_KIND = "timbrel recogniser"
_TRAINING_COMMAND = "timbrel train"
_SHIPPED_PREFIX = "borrowed_"  # of the shipped rejector's arrays, in format version 1


@dataclass(frozen=True)
class Model:
    """The fitted parameters of a recogniser.

    Attributes
    ----------
    instruments
        The classes of ``classifier``, in the order of its outputs.
    classifier
        The weights of a `PitchLocalLDA`. Its ``descriptor_names`` are the model's input columns.
    rejector
        Maps the output of the classifier's scaler to the log odds that a note is no instrument.
    shipped_rejector
        The scaler and the rejector of the shipped model, over this model's input columns. The
        shipped model itself has None.
    """

    instruments: tuple[str, ...]
    classifier: LocalLdaWeights
    rejector: Network
    shipped_rejector: tuple[LogScaler, Network] | None = None

    def score_unknown(self, values: np.ndarray) -> np.ndarray:
        """Return the log odds that each row of ``values`` is no instrument.

        With two rejectors the result is their minimum, so a note is rejected only if both agree.
        """
        rejectors = [(self.classifier.scaler, self.rejector)]
        if self.shipped_rejector:
            rejectors.append(self.shipped_rejector)
        return np.min([network(scaler(values))[:, 0] for scaler, network in rejectors], axis=0)


def write_model(model: Model, path: Path) -> None:
    """Write ``model`` to ``path``; raise `TimbrelError` if `check_output` or the write fails."""
    content = encode_model(model)
    check_output(path)
    write_output(path, content)


def encode_model(model: Model) -> bytes:
    """Return the HDF5 weight file of ``model``. The array names are fixed by format version 1."""
    classifier = model.classifier
    arrays = {
        **_pack_scaler(classifier.scaler, ""),
        "slopes": classifier.discriminants.slopes,
        "offsets": classifier.discriminants.offsets,
        "sharpness": classifier.inverse_temperatures,
        **_pack_rejector(model.rejector, "gate_"),
    }
    if model.shipped_rejector:
        scaler, network = model.shipped_rejector
        arrays |= _pack_scaler(scaler, _SHIPPED_PREFIX)
        arrays |= _pack_rejector(network, _SHIPPED_PREFIX)
    metadata = {"instruments": model.instruments, "descriptors": classifier.descriptor_names}
    return encode_weights(Weights(_WEIGHTS_KIND, arrays, metadata), ".h5")


def read_model(path: Path) -> Model:
    """Read the model at ``path``; raise `TimbrelError` if it is missing, damaged or too new."""
    weights = read_weights(path, _WEIGHTS_KIND, _TRAINING_COMMAND)
    with report_damage(path, _TRAINING_COMMAND):
        model = _build_model(weights)
        _check_outputs(model)
        missing_names = set(model.classifier.descriptor_names) - set(NAMES)
    if missing_names:
        raise TimbrelError(
            f"{path} needs the descriptor {min(missing_names)!r}, from a newer timbrel. "
            "Upgrade timbrel"
        )
    return model


def _build_model(weights: Weights) -> Model:
    arrays, metadata = weights.arrays, weights.metadata
    classifier = LocalLdaWeights(
        descriptor_names=tuple(metadata["descriptors"]),
        scaler=_unpack_scaler(arrays, ""),
        discriminants=LocalDiscriminants(slopes=arrays["slopes"], offsets=arrays["offsets"]),
        inverse_temperatures=arrays["sharpness"],
    )
    shipped_rejector = None
    if any(name.startswith(_SHIPPED_PREFIX) for name in arrays):
        shipped_rejector = (
            _unpack_scaler(arrays, _SHIPPED_PREFIX),
            _unpack_rejector(arrays, _SHIPPED_PREFIX),
        )
    rejector = _unpack_rejector(arrays, "gate_")
    return Model(tuple(metadata["instruments"]), classifier, rejector, shipped_rejector)


def _check_outputs(model: Model) -> None:
    """Raise `ValueError` unless ``model`` maps a row of ones to a finite score for each class."""
    row = np.ones((1, len(model.classifier.descriptor_names)))
    scores = np.column_stack([model.classifier.predict_log_proba(row), model.score_unknown(row)])
    if scores.shape != (1, len(model.instruments) + 1) or not np.isfinite(scores).all():
        raise ValueError("the shapes or values of the arrays are inconsistent")


def _pack_scaler(scaler: LogScaler, prefix: str) -> dict[str, np.ndarray]:
    return {
        f"{prefix}knees": scaler.log_offsets,
        f"{prefix}means": scaler.means,
        f"{prefix}gains": scaler.gains,
    }


def _unpack_scaler(arrays: Mapping[str, np.ndarray], prefix: str) -> LogScaler:
    return LogScaler(
        log_offsets=arrays[f"{prefix}knees"],
        means=arrays[f"{prefix}means"],
        gains=arrays[f"{prefix}gains"],
    )


def _pack_rejector(network: Network, prefix: str) -> dict[str, np.ndarray]:
    hidden_layer, output_layer = network.layers
    return {f"{prefix}hidden": hidden_layer, f"{prefix}output": output_layer}


def _unpack_rejector(arrays: Mapping[str, np.ndarray], prefix: str) -> Network:
    return Network([arrays[f"{prefix}hidden"], arrays[f"{prefix}output"]])
