# The protocols on single notes: predict once, then score the stored predictions.
NOTES_BY_FEATURES = {"full": NOTES, "robust": ROBUST_NOTES}


def predictions(protocol, classifiers=settings.classifiers):
    return [f"{RESULTS}/predictions/{protocol}/{name}.h5" for name in classifiers]


def get_classifier_imports(wildcards):
    return (get_classifier_spec(wildcards.classifier).builder,)


def get_repeat_count(wildcards):
    if wildcards.protocol == "leave_one_out":
        return settings.leave_one_out_sources
    if wildcards.protocol not in ("self_classification", "merged"):
        return None
    is_slow = get_classifier_spec(wildcards.classifier).is_slow
    return min(settings.rounds, settings.slow_rounds) if is_slow else settings.rounds


rule predict_notes:
    input:
        notes=lambda w: NOTES_BY_FEATURES[get_classifier_spec(w.classifier).features],
    output:
        RESULTS + "/predictions/{protocol}/{classifier}.h5",
    log:
        log("predict_notes/{protocol}/{classifier}"),
    wildcard_constraints:
        protocol="minus1|minus1_seven|mutual|self_classification|merged|leave_one_out",
    params:
        function=lambda w: JobFunction("studies.predictions:predict_notes", get_classifier_imports(w)),
        taxonomies=settings.taxonomies,
        repeat_count=get_repeat_count,
        seed=settings.seed,
    script:
        CALL


rule minus1:
    input:
        get_table_path("rejected"),
        predictions=predictions("minus1"),
    output:
        **tables("minus1", "minus1_mean", "minus1_per_class", "minus1_confusions"),
    log:
        log("minus1"),
    params:
        function=JobFunction("studies.accuracy:build_minus1_tables"),
    script:
        CALL


rule minus1_seven_instruments:
    input:
        predictions=predictions("minus1_seven"),
    output:
        get_table_path("minus1_seven_instruments"),
    log:
        log("minus1_seven_instruments"),
    params:
        function=JobFunction("studies.accuracy:build_seven_instruments_table"),
    script:
        CALL


rule mutual:
    input:
        get_table_path("rejected"),
        predictions=predictions("mutual"),
    output:
        **tables("mutual", "mutual_per_class", "mutual_confusions"),
    log:
        log("mutual"),
    params:
        function=JobFunction("studies.accuracy:build_mutual_tables"),
    script:
        CALL


rule self_classification:
    input:
        get_table_path("rejected"),
        predictions=predictions("self_classification"),
    output:
        **tables("self_classification", "self_classification_per_class", "self_classification_confusions"),
    log:
        log("self_classification"),
    params:
        function=JobFunction("studies.accuracy:build_self_classification_tables"),
    script:
        CALL


rule self_classification_merged:
    input:
        predictions=predictions("merged"),
    output:
        get_table_path("self_classification_merged"),
    log:
        log("self_classification_merged"),
    params:
        function=JobFunction("studies.accuracy:build_merged_table"),
    script:
        CALL


rule self_classification_leave_one_out:
    input:
        predictions=predictions("leave_one_out", ["lda_knn"]),
    output:
        get_table_path("self_classification_leave_one_out"),
    log:
        log("self_classification_leave_one_out"),
    params:
        function=JobFunction("studies.accuracy:build_leave_one_out_table"),
    script:
        CALL
