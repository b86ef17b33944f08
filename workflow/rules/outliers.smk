# Outlying notes: detection, removal, and planted faults.


rule bad_samples:
    input:
        notes=NOTES,
    output:
        **tables("bad_samples", "bad_samples_counts"),
    log:
        log("bad_samples"),
    params:
        function=JobFunction("studies.notes.outliers:find_bad_samples"),
        taxonomies=settings.taxonomies,
    script:
        CALL


rule outlier_removal:
    input:
        notes=NOTES,
    output:
        **tables("outlier_removal", "outlier_removal_leaky"),
    log:
        log("outlier_removal"),
    params:
        function=JobFunction("studies.notes.outliers:compare_removers_within_database"),
        taxonomies=settings.taxonomies,
        focus=settings.note_study.focus,
        rounds=settings.note_study.rounds,
        sco_rounds=settings.note_study.sco_rounds,
        seed=settings.seed,
    script:
        CALL


rule outlier_minus1:
    input:
        notes=NOTES,
    output:
        get_table_path("outlier_minus1"),
    log:
        log("outlier_minus1"),
    params:
        function=JobFunction("studies.notes.outliers:compare_removers_across_databases"),
        taxonomies=settings.taxonomies,
        sco_rounds=settings.note_study.sco_rounds,
        seed=settings.seed,
    script:
        CALL


rule contamination:
    input:
        notes=NOTES,
    output:
        **tables("contamination", "contamination_curves", "contamination_accuracy"),
    log:
        log("contamination"),
    params:
        function=JobFunction("studies.notes.contamination:build_contamination_tables"),
        focus=settings.note_study.focus,
        focus_only=settings.note_study.contaminate_focus,
        planted_pct=settings.note_study.planted_pct,
        rounds=settings.note_study.rounds,
        sco_rounds=settings.note_study.sco_rounds,
        seed=settings.seed,
    script:
        CALL
