# Solos: windows are extracted once, the config's classifiers predict them, and the main tables grade
# those predictions. The other experiments use Livshin's two classifiers.
SOLO = settings.solo_study
WINDOWS_BY_FEATURES = {"full": WINDOWS, "robust": ROBUST_WINDOWS}
SOLO_TRAINING_PARAMS = {"max_windows": SOLO.training_windows, "seed": settings.seed}
SOLO_SHARDS = described(
    "windows",
    "features.solos:extract_solo",
    "solos",
    sounds_per_shard=100,
    window_s=SOLO.window_s,
    hop_s=SOLO.hop_s,
    max_windows=SOLO.windows_a_solo,
    other_windows_s=sorted(set(SOLO.other_windows_s) - {SOLO.window_s}),
    realtime_step=SOLO.realtime_step,
    down_up_window_s=SOLO.down_up_window_s,
)


def get_max_solo_folds(wildcards):
    """Return the maximum number of folds of Minus-1 Solo for `wildcards.classifier`."""
    spec = get_classifier_spec(wildcards.classifier)
    if spec.features == "robust":
        return settings.robust_study.solo_folds
    return SOLO.folds if spec.is_slow else SOLO.most_sources


rule gather_solos:
    input:
        shards=SOLO_SHARDS,
        review=get_review_path("solos"),
    output:
        windows=WINDOWS,
        sized=f"{RESULTS}/examples/windows_of_other_sizes.h5",
        sparse=f"{RESULTS}/examples/windows_real_time.h5",
        low_passed=f"{RESULTS}/examples/windows_low_passed.h5",
        notes=f"{RESULTS}/examples/notes_of_solos.h5",
        solos=get_table_path("solos"),
    log:
        log("gather_solos"),
    params:
        function=JobFunction("studies.solos.gather:gather_solos"),
        instruments=INSTRUMENTS,
        group_count=SOLO.groups,
        seed=settings.seed,
    script:
        CALL


rule predict_solos:
    input:
        windows=lambda w: WINDOWS_BY_FEATURES[get_classifier_spec(w.classifier).features],
    output:
        RESULTS + "/predictions/{protocol}/{classifier}.h5",
    log:
        log("predict_solos/{protocol}/{classifier}"),
    wildcard_constraints:
        protocol="solos|solos_groups",
    params:
        function=lambda w: JobFunction("studies.solos.predictions:predict_solos", get_classifier_imports(w)),
        taxonomies=settings.taxonomies,
        max_folds=get_max_solo_folds,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_minus1_solo:
    input:
        get_table_path("rejected"),
        predictions=predictions("solos"),
    output:
        **tables(
            "solos_minus1_solo",
            "solos_minus1_solo_per_solo",
            "solos_minus1_solo_confusions",
            "solos_confidence",
            "solos_timeline",
        ),
    log:
        log("solos_minus1_solo"),
    params:
        function=JobFunction("studies.solos.accuracy:build_solos_minus1_solo_tables"),
    script:
        CALL


rule solos_minus1_db:
    input:
        get_table_path("rejected"),
        predictions=predictions("solos_groups"),
    output:
        **tables("solos_minus1_db", "solos_minus1_db_per_class"),
    log:
        log("solos_minus1_db"),
    params:
        function=JobFunction("studies.solos.accuracy:build_solos_minus1_db_tables"),
    script:
        CALL


rule solos_variants:
    input:
        windows=WINDOWS,
        low_passed_windows=rules.gather_solos.output.low_passed,
    output:
        **tables("solos_minus1_solo_papers_instruments", "solos_minus1_solo_low_pass"),
    log:
        log("solos_variants"),
    params:
        function=JobFunction("studies.solos.variants:build_solos_variants_tables"),
        fold_count=SOLO.folds,
        max_sources=SOLO.most_sources,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_realtime:
    input:
        windows=WINDOWS,
        resized_windows=rules.gather_solos.output.sized,
        realtime_windows=rules.gather_solos.output.sparse,
    output:
        **tables(
            "solos_realtime",
            "solos_realtime_seven_instruments",
            "solos_realtime_set",
            "solos_one_vs_all",
            "solos_one_vs_all_seven_instruments",
        ),
    log:
        log("solos_realtime"),
    params:
        function=JobFunction("studies.solos.variants:build_solos_realtime_tables"),
        descriptor_count=SOLO.realtime_descriptors,
        fold_count=SOLO.folds,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_self:
    input:
        windows=WINDOWS,
    output:
        **tables("solos_self", "solos_self_leaky", "solos_mutual"),
    log:
        log("solos_self"),
    params:
        function=JobFunction("studies.solos.protocols:build_solos_self_tables"),
        round_count=SOLO.rounds,
        hop_s=SOLO.hop_s,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_window_size:
    input:
        windows=WINDOWS,
        resized_windows=rules.gather_solos.output.sized,
    output:
        **tables("solos_window_size", "solos_minus1_db_double_hop"),
    log:
        log("solos_window_size"),
    params:
        function=JobFunction("studies.solos.protocols:build_solos_window_size_tables"),
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_intersection:
    input:
        windows=WINDOWS,
    output:
        get_table_path("solos_intersection"),
    log:
        log("solos_intersection"),
    params:
        function=JobFunction("studies.solos.networks:build_solos_intersection_table"),
        network_count=SOLO.networks,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_staged:
    input:
        windows=WINDOWS,
    output:
        **tables("solos_staged", "solos_staged_best"),
    log:
        log("solos_staged"),
    params:
        function=JobFunction("studies.solos.networks:build_solos_staged_tables"),
        network_count=SOLO.staged_networks,
        mse_goals=SOLO.mse_goals,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_outliers:
    input:
        windows=WINDOWS,
    output:
        get_table_path("solos_outliers"),
    log:
        log("solos_outliers"),
    params:
        function=JobFunction("studies.solos.outliers:build_solos_outliers_table"),
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_hierarchy:
    input:
        windows=WINDOWS,
    output:
        get_table_path("solos_hierarchy"),
    log:
        log("solos_hierarchy"),
    params:
        function=JobFunction("studies.solos.articulation:build_solos_hierarchy_table"),
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule down_up:
    input:
        windows=WINDOWS,
    output:
        **tables("down_up", "down_up_rank"),
    log:
        log("down_up"),
    params:
        function=JobFunction("studies.solos.articulation:build_down_up_tables"),
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_glued:
    input:
        windows=WINDOWS,
        notes=NOTES,
        note_review=LINKED_NOTES,
    output:
        **tables("solos_glued", "solos_glued_per_class"),
    log:
        log("solos_glued"),
    params:
        function=JobFunction("studies.solos.notes:build_solos_glued_tables"),
        notes_per_solo=SOLO.glued_notes,
        hop_s=SOLO.hop_s,
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule solos_note_based:
    input:
        windows=WINDOWS,
        segments=rules.gather_solos.output.notes,
        notes=NOTES,
        note_review=LINKED_NOTES,
    output:
        get_table_path("solos_note_based"),
    log:
        log("solos_note_based"),
    params:
        function=JobFunction("studies.solos.notes:build_solos_note_based_table"),
        **SOLO_TRAINING_PARAMS,
    script:
        CALL


rule taxonomies:
    input:
        windows=WINDOWS,
    output:
        **tables(
            "taxonomies",
            "taxonomies_confusions",
            "taxonomies_nodes",
            "taxonomies_node_confusions",
            "taxonomies_trees",
            "taxonomies_features",
        ),
    log:
        log("taxonomies"),
    params:
        function=JobFunction("studies.solos.taxonomies:build_taxonomies_tables"),
        essid_settings=SOLO.essid.model_dump(),
        fold_count=SOLO.folds,
        seed=settings.seed,
    script:
        CALL
