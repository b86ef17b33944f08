# `robust`: its training examples, its calibration and ablation, and the audit of the notes.
# `ablation` and `recognizer_weights` are not part of the default target.
ROBUST = settings.robust_study


rule robust_notes:
    input:
        shards=described("robust_notes", "features.robust:extract_note", "notes", copies=ROBUST.copies, seed=settings.seed),
        review=get_review_path("notes"),
    output:
        ROBUST_NOTES,
    log:
        log("robust_notes"),
    params:
        function=JobFunction("features.gather:gather_examples"),
        instruments=INSTRUMENTS,
    script:
        CALL


rule robust_windows:
    input:
        shards=described(
            "robust_windows",
            "features.robust:extract_windows",
            "solos",
            sounds_per_shard=200,
            window_s=SOLO.window_s,
            hop_s=SOLO.hop_s,
            max_windows=SOLO.windows_a_solo,
            seed=settings.seed,
        ),
        review=get_review_path("solos"),
        notes=ROBUST_NOTES,
        note_review=LINKED_NOTES,
    output:
        ROBUST_WINDOWS,
    log:
        log("robust_windows"),
    params:
        function=JobFunction("studies.solos.gather:gather_robust_windows"),
        instruments=INSTRUMENTS,
        group_count=SOLO.groups,
        seed=settings.seed,
    script:
        CALL


rule calibration:
    input:
        predictions=predictions("minus1"),
    output:
        **tables("calibration", "calibration_curve"),
    log:
        log("calibration"),
    params:
        function=JobFunction("studies.robust:build_calibration_tables"),
    script:
        CALL


rule audit:
    input:
        shards=described("audit", "recognize.audit:extract_audit_features", "notes"),
        review=get_review_path("notes"),
    output:
        get_table_path("audit"),
    log:
        log("audit"),
    params:
        function=JobFunction("studies.robust:audit_notes"),
        instruments=INSTRUMENTS,
    script:
        CALL


rule ablation:
    input:
        notes=ROBUST_NOTES,
    output:
        **tables("ablation", "ablation_per_database"),
    log:
        log("ablation"),
    params:
        function=JobFunction("studies.robust:build_ablation_tables"),
    script:
        CALL
