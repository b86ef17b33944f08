import pandas as pd

from timbrel.cli.output import Format, format_table


def test_format_table_aligns_columns_and_escapes_controls():
    table = pd.DataFrame({"path": ["笛", "a\x1bb"], "prob": [0.5, 1.0]})
    assert format_table(table, Format.TABLE) == "path    prob\n笛      0.50\na\\x1bb  1.00\n"
