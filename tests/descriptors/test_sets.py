import re
import subprocess
import sys
import zlib

from descriptor_sounds import RATE_HZ, synthesize_played_note

from timbrel import describe
from timbrel.descriptors import catalogue, sets

# Registers a feature of a new family and one of an existing family, after the harmonic columns.
EXTENSION_SCRIPT = """
import numpy as np
from timbrel.descriptors.families import harmonic
from timbrel.descriptors.feature import Feature

harmonic.FEATURES += (
    Feature("extra.level_db", "dB", "dB(P)", lambda block: block.level_db),
    Feature("spectral.extra_hz", "Hz", "centroid(p, f)", lambda block: block.power_shape.centroid),
)
from timbrel import describe
from timbrel.descriptors import manual, sets

row = describe(np.sin(np.arange(16_000) ** 1.5 / 100) * np.linspace(0, 1, 16_000), 16_000)
assert row["extra.level_db.std"] == row["energy.total_db.std"]
assert row["spectral.extra_hz.mean"] == row["spectral.centroid_hz.mean"]
assert sets.FAMILIES["extra"] == ("extra.level_db.mean", "extra.level_db.std")
assert "spectral.extra_hz.mean" in sets.FAMILIES["spectral"]
assert "`extra.level_db`" in manual.format_tables()
print(*sets.OLD)
"""


def test_full_set_has_unique_well_formed_names():
    assert list(describe(synthesize_played_note(), RATE_HZ).index) == list(sets.FULL)
    assert len(set(sets.FULL)) == len(sets.FULL) >= 520
    assert len({feature.name for feature in catalogue.FEATURES}) == len(catalogue.FEATURES)
    assert all(re.fullmatch(r"[a-z]+\.[a-z0-9_]+\.[a-z]+", name) for name in sets.FULL)


def test_subsets_partition_full_set():
    assert sum(sets.GROUPS.values(), ()) == sets.FULL
    assert sorted(sets.NON_HARMONIC + sets.HARMONIC) == sorted(sets.FULL)
    assert sorted(sum(sets.FAMILIES.values(), ())) == sorted(sets.FULL)


def test_old_set_keeps_its_members():
    assert (len(sets.OLD), zlib.crc32("|".join(sets.OLD).encode())) == (162, 4215741859)


def test_registered_feature_joins_full_set_but_not_old_set():
    output = subprocess.check_output([sys.executable, "-c", EXTENSION_SCRIPT], text=True)
    assert tuple(output.split()) == sets.OLD
