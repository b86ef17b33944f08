def test_build_solos_outliers_table_reports_coverage_and_empties_no_solo(tables):
    table = tables["solos_outliers"]
    assert (table.query("test == 'none'")["coverage_pct"] == 100).all()
    assert table["coverage_pct"].min() < 100
    assert not table["solos_lost"].any()
