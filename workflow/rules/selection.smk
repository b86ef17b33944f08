# Descriptor selection, and the control experiments on notes.
SHORTENED = described(
    "shortened",
    "features.notes:extract_shortened_notes",
    "notes",
    lengths_s=sorted(set(settings.note_study.lengths_s)),
)


rule elimination:
    input:
        notes=NOTES,
    output:
        **tables("elimination", "elimination_leaky", "elimination_sets", "elimination_ranking"),
    log:
        log("elimination"),
    params:
        function=JobFunction("studies.notes.selection:build_elimination_tables"),
        taxonomies=settings.taxonomies,
        rounds=settings.note_study.rounds,
        size_ratio=settings.note_study.size_ratio,
        seed=settings.seed,
    script:
        CALL


rule elimination_selectors:
    input:
        notes=NOTES,
    output:
        get_table_path("elimination_selectors"),
    log:
        log("elimination_selectors"),
    params:
        function=JobFunction("studies.notes.selection:compare_selectors"),
        taxonomies=settings.taxonomies,
        size_ratio=settings.note_study.size_ratio,
    script:
        CALL


rule normalization:
    input:
        notes=NOTES,
    output:
        **tables("normalization", "normalization_all_descriptors"),
    log:
        log("normalization"),
    params:
        function=JobFunction("studies.notes.selection:compare_scalings"),
        taxonomies=settings.taxonomies,
        focus=settings.note_study.focus,
        rounds=settings.note_study.rounds,
        size_ratio=settings.note_study.size_ratio,
        seed=settings.seed,
    script:
        CALL


rule descriptor_sets:
    input:
        notes=NOTES,
    output:
        get_table_path("descriptor_sets"),
    log:
        log("descriptor_sets"),
    params:
        function=JobFunction("studies.notes.descriptors:compare_descriptor_sets"),
        taxonomies=settings.taxonomies,
        seed=settings.seed,
    script:
        CALL


rule descriptor_audit:
    input:
        notes=NOTES,
    output:
        get_table_path("descriptor_audit"),
    log:
        log("descriptor_audit"),
    params:
        function=JobFunction("studies.notes.descriptors:audit_descriptors"),
        note_count=settings.note_study.audit_notes,
    script:
        CALL


rule note_length:
    input:
        notes=NOTES,
        shortened=SHORTENED,
    output:
        get_table_path("note_length"),
    log:
        log("note_length"),
    params:
        function=JobFunction("studies.notes.length:compare_note_lengths"),
        taxonomies=settings.taxonomies,
    script:
        CALL


rule minus1_by_dynamic:
    input:
        notes=NOTES,
        minus1=predictions("minus1"),
        mutual=predictions("mutual", ["lda_knn"]),
    output:
        **tables("minus1_by_dynamic", "minus1_by_dynamic_mutual"),
    log:
        log("minus1_by_dynamic"),
    params:
        function=JobFunction("studies.notes.breakdowns:build_dynamic_tables"),
    script:
        CALL


rule minus1_by_vibrato:
    input:
        notes=NOTES,
        minus1=predictions("minus1"),
        mutual=predictions("mutual", ["lda_knn"]),
    output:
        **tables("minus1_by_vibrato", "minus1_by_vibrato_mutual"),
    log:
        log("minus1_by_vibrato"),
    params:
        function=JobFunction("studies.notes.breakdowns:build_vibrato_tables"),
    script:
        CALL


rule joint_lda:
    input:
        notes=NOTES,
    output:
        get_table_path("joint_lda"),
    log:
        log("joint_lda"),
    params:
        function=JobFunction("studies.notes.leaks:measure_joint_lda_leak"),
        taxonomies=settings.taxonomies,
    script:
        CALL


rule joint_lda_other_leaks:
    input:
        notes=NOTES,
        leave_one_out=predictions("leave_one_out", ["lda_knn"]),
    output:
        get_table_path("joint_lda_other_leaks"),
    log:
        log("joint_lda_other_leaks"),
    params:
        function=JobFunction("studies.notes.leaks:measure_other_leaks"),
        taxonomies=settings.taxonomies,
    script:
        CALL


rule random_labels:
    input:
        notes=NOTES,
    output:
        get_table_path("random_labels"),
    log:
        log("random_labels"),
    params:
        function=JobFunction("studies.notes.networks:run_memorization_control"),
        taxonomies=settings.taxonomies,
        max_epochs=settings.note_study.control_epochs,
        seed=settings.seed,
    script:
        CALL


rule net_epochs:
    input:
        notes=NOTES,
    output:
        get_table_path("net_epochs"),
    log:
        log("net_epochs"),
    params:
        function=JobFunction("studies.notes.networks:count_network_epochs"),
        taxonomies=settings.taxonomies,
        seed=settings.seed,
    script:
        CALL
