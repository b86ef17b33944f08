import pytest

from timbrel.errors import TimbrelError
from timbrel.inspector.study import StudyResults


def test_study_results_applies_options_to_directory_and_command(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text("results_dir: first\nseed: 3")
    other = tmp_path / "my study.yaml"
    other.write_text("results_dir: second")
    assert StudyResults().results_directory.name == "first"
    study = StudyResults(other.relative_to(tmp_path))
    assert study.settings.seed == 3
    assert study.format_command("a.h5") == "timbrel study second/a.h5 --configfile 'my study.yaml'"
    assert StudyResults(other, tmp_path / "third").results_directory.name == "third"
    with pytest.raises(TimbrelError, match=r"cannot read .*absent\.yaml"):
        StudyResults(tmp_path / "absent.yaml")
