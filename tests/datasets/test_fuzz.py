"""Each parser returns a valid result or raises TimbrelError, for any input."""

import contextlib
import io
import math
import tarfile
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_sounds import write_notes

from timbrel.datasets.archives import unpack_archive
from timbrel.datasets.corrections import Correction, append_corrections, read_corrections
from timbrel.datasets.index import build_index
from timbrel.datasets.labels import DYNAMICS, parse_dynamic, parse_pitch
from timbrel.datasets.sheets import read_sheet
from timbrel.errors import TimbrelError
from timbrel.settings.study import load_settings
from timbrel.store import Examples, write_examples
from timbrel.taxonomy import Taxonomy

pytestmark = pytest.mark.slow
fuzz_settings = settings(
    max_examples=300, deadline=None, derandomize=True, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
TAXONOMY = Taxonomy()


def generate_text(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=12).map("".join)


@contextlib.contextmanager
def create_temporary_directory():
    with tempfile.TemporaryDirectory() as directory, contextlib.suppress(TimbrelError):
        yield Path(directory)


def build_valid_index(directory, **options):
    rows = build_index(directory, name="db", **options)
    assert set(rows["instrument"][rows["reason"] == ""]) <= set(TAXONOMY.instruments)
    write_examples(Examples.from_rows(rows), directory / "index.h5")
    return rows


@fuzz_settings
@given(generate_text(*"ABbcs#♭q-019.,", "vel"))
def test_parse_labels_returns_values_in_range(text):
    assert parse_dynamic(text) in ("", *DYNAMICS)
    with contextlib.suppress(TimbrelError):
        assert math.isnan(midi := parse_pitch(text)) or 0 <= midi <= 127


@fuzz_settings
@given(
    st.lists(
        generate_text(*',;"\n\r\\/.', "a.wav", "oboe", "C4", "1e999", "-1", "x" * 300), max_size=6
    ),
    st.sampled_from(["notes", "solos", "ensembles"]),
)
def test_build_index_survives_arbitrary_cells(cells, kind):
    with create_temporary_directory() as directory:
        text = f"path,instrument,piece,pitch,start_s,end_s\na.wav,oboe,1\n{','.join(cells)}"
        (write_notes(directory, "a.wav") / "index.csv").write_text(text, encoding="utf-8")
        assert len(build_valid_index(directory, kind=kind))


NAMES = [
    "Fl-ord-C4-mf-N-R100u", "Viola.arco.sulA.ff.A4B4", "oboe_As4_1_forte_normal",
    "Brass/F Horn/sus/x_C2_v1", "bass_synthetic_009-010-025", "Medley-solos-DB_test-7_59f4",
    "01_J_vn_vc/AuSep_1_vn_01_J", "01-Ach-saxphone", "flute/Bb3 pizz", "Keys/Upright Piano/P_024",
]  # fmt: skip


@fuzz_settings
@given(
    st.sampled_from(NAMES),
    st.integers(0, 30),
    st.integers(0, 3),
    generate_text(*"-_.9B#", "B9", "[", "*"),
    st.sampled_from(["notes", "solos", "ensembles"]),
)
def test_build_index_lists_arbitrary_file_name(name, start, length, insert, kind):
    insert = insert.replace("/", "").replace("\0", "")
    path = f"{name[:start]}{insert}{name[start + length :]}.wav"
    if not any(part[:1] in ("", ".") for part in path.split("/")):
        with create_temporary_directory() as directory:
            assert build_valid_index(write_notes(directory, path), kind=kind)["path"].tolist() == [
                path
            ]


@fuzz_settings
@given(
    generate_text(
        "<region>", "sample=", "x.wav", "pitch_keycenter=", "lovel=", "60", "\n", " ", "//"
    )
)
def test_build_index_survives_arbitrary_sfz(text):
    with create_temporary_directory() as directory:
        (write_notes(directory, "Brass/F Horn/x.wav") / "a.sfz").write_text(
            f"default_path=Brass\\F Horn\\\n<region>sample=x.wav hivel=9 {text}", encoding="utf-8"
        )
        assert build_valid_index(directory)["instrument"].tolist() == ["horn"]


@fuzz_settings
@given(generate_text(*",;\"' =\t", "path"), generate_text(*",\"'+@", "a.wav"), st.floats(0, 9_999))
def test_append_corrections_round_trips(database, path, start_s):
    with create_temporary_directory() as directory:
        correction = Correction(database, path, round(start_s, 2), "exclude")
        for _ in range(2):
            append_corrections(directory / "c.csv", [correction], TAXONOMY)
        rows = read_corrections(directory / "c.csv", TAXONOMY)
        assert [row.sound for row in rows] == [correction.sound] * 2


@fuzz_settings
@given(st.integers(0, 6_000), st.integers(1, 255))
def test_read_sheet_survives_corrupt_workbook(offset, mask):
    workbook = openpyxl.Workbook()
    workbook.active.append(["path", "instrument"])
    workbook.save(buffer := io.BytesIO())
    content = bytearray(buffer.getvalue())
    content[offset % len(content)] ^= mask
    with create_temporary_directory() as directory:
        (directory / "index.xlsx").write_bytes(content)
        assert read_sheet(directory / "index.xlsx", ("path", "instrument")) == {}


@fuzz_settings
@given(st.sampled_from(["a.zip", "a.tar.gz"]), generate_text(*"/\\.", "..", "C:", "x"), st.data())
def test_unpack_archive_stays_inside_target_directory(name, member, data):
    buffer, member = io.BytesIO(), "x" + member.replace("\0", "")[:7]  # so it is never absolute
    if name == "a.zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(member, b"sound")
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo(member))
    content = bytearray(buffer.getvalue())
    content[data.draw(st.integers(0, 140)) % len(content)] ^= data.draw(st.integers(0, 255))
    with create_temporary_directory() as directory:
        (directory / name).write_bytes(content)
        with contextlib.suppress(TimbrelError):
            unpack_archive(directory / name, directory / "a/b/c")
        files = [path for path in directory.rglob("*") if path.is_file() and path.name != name]
        assert all(path.is_relative_to(directory / "a/b/c") for path in files)


@fuzz_settings
@given(
    st.recursive(
        st.none() | st.integers() | generate_text("~", "/", "\\", "a"),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(st.sampled_from(["name", "path", "format", "download"]), inner)
        ),
        max_leaves=6,
    )
)
def test_load_settings_returns_absolute_paths(databases):
    with contextlib.suppress(TimbrelError):
        assert all(
            db.directory.is_absolute() for db in load_settings({"databases": databases}).databases
        )
