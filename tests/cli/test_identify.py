import json
from pathlib import Path

import pytest
import soundfile
from commands import run_command
from robust_sounds import RATE_HZ, VERSION_1_MODEL_PATH, synthesize_instrument_note


def test_identify_reports_bad_file_and_processes_others(tmp_path):
    soundfile.write(tmp_path / "flûte 笛.wav", synthesize_instrument_note("trumpet"), RATE_HZ)
    (tmp_path / "bad.wav").write_text("not a sound")
    result = run_command(
        "identify", tmp_path, "--model", VERSION_1_MODEL_PATH, "--format", "json", "--timeline"
    )
    assert result.exit_code == 1
    assert "bad.wav: unreadable" in result.stderr
    (row,) = json.loads(result.stdout)
    assert (Path(row["path"]).name, row["instrument"]) == ("flûte 笛.wav", "trumpet")
    assert [row["start_s"], row["end_s"]] == pytest.approx([0, 0.5], abs=0.05)
