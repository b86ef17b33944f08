# Duets and mixes: each mix is planned and analysed once, each method classifies its notes, and the
# tables grade those predictions.
MIX = settings.mix_study
MIX_SOLOS = f"{RESULTS}/examples/mixes/solos.h5"
MIX_PREDICTIONS_DIRECTORY = f"{RESULTS}/predictions/mixes"
MIX_PARTS, MIX_TRUTH = f"{MIX_PREDICTIONS_DIRECTORY}/parts.h5", f"{MIX_PREDICTIONS_DIRECTORY}/truth.h5"
MIX_SHARD_COUNT = 4
MIX_MIN_DURATIONS_S = [MIX.min_note_s, max(MIX.min_note_s, MIX.long_note_s)]
MIX_TRAINING_PARAMS = {"max_rows": MIX.training_rows, "max_k": MIX.max_k}
PAPER_METHODS = ["unfiltered", "source_reduction", "resynthesis"]
MIX_METHODS = PAPER_METHODS + ["robust"] * ("robust" in settings.classifiers)
MIX_PREDICTIONS = [f"{MIX_PREDICTIONS_DIRECTORY}/{method}.h5" for method in MIX_METHODS]
ACCOMPANIED_EXTRACTOR = "features.accompanied:extract_accompanied"


def list_note_shards(method, shards=range(MIX_SHARD_COUNT)):
    """Return the files that hold the descriptors of the mixes' notes for `method`."""
    return [f"{RESULTS}/examples/mixes/{method}/{shard}.h5" for shard in shards]


rule gather_mix_solos:
    input:
        shards=described("mix_solos", "features.mixes:extract_solo_views", "solos", 200, max_duration_s=MIX.solo_s),
        review=get_review_path("solos"),
    output:
        MIX_SOLOS,
    log:
        log("gather_mix_solos"),
    params:
        function=JobFunction("studies.mixes.plan:gather_mix_solos"),
        instruments=INSTRUMENTS,
    script:
        CALL


rule plan_mixes:
    input:
        solos=MIX_SOLOS,
        ensembles=get_review_path("ensembles"),
    output:
        parts=MIX_PARTS,
        truth=MIX_TRUTH,
    log:
        log("plan_mixes"),
    params:
        function=JobFunction("studies.mixes.plan:plan_mixes"),
        mix_counts=dict(sorted(MIX.mixes.items())),
        seeds={
            "all": [settings.seed + index for index in range(MIX.seeds)],
            "papers": [settings.seed + index for index in range(MIX.paper_seeds)],
        },
        fold_count=MIX.folds,
        mix_s=MIX.mix_s,
        piece_s=MIX.piece_s,
    script:
        CALL


rule describe_mixes:
    input:
        parts=MIX_PARTS,
        truth=MIX_TRUTH,
    output:
        **{method: list_note_shards(method, ["{shard}"])[0] for method in [*PAPER_METHODS, "robust"]},
    log:
        log("describe_mixes/{shard}"),
    params:
        function=JobFunction("studies.mixes.analysis:describe_mixes"),
        shard_count=MIX_SHARD_COUNT,
        min_note_s=MIX.min_note_s,
    script:
        CALL


rule describe_duets:
    input:
        parts=MIX_PARTS,
        truth=MIX_TRUTH,
    output:
        f"{RESULTS}/examples/mixes/duets.h5",
    log:
        log("describe_duets"),
    params:
        function=JobFunction("studies.mixes.analysis:describe_duets"),
        min_note_s=MIX.min_note_s,
    script:
        CALL


rule predict_mixes:
    input:
        note_shards=lambda w: list_note_shards(w.method),
        solos=MIX_SOLOS,
        parts=MIX_PARTS,
    output:
        solos=MIX_PREDICTIONS_DIRECTORY + "/{method}.h5",
        solos_and_mixes=MIX_PREDICTIONS_DIRECTORY + "/variants/{method}_taught_mixes.h5",
    log:
        log("predict_mixes/{method}"),
    wildcard_constraints:
        method="|".join(PAPER_METHODS),
    params:
        function=JobFunction("studies.mixes.predictions:predict_mixes"),
        min_note_s=MIX.min_note_s,
        **MIX_TRAINING_PARAMS,
    script:
        CALL


rule predict_mixes_robust:
    input:
        note_shards=list_note_shards("robust"),
        parts=MIX_PARTS,
        solo_shards=described("accompanied", ACCOMPANIED_EXTRACTOR, "solos", 200, copies=1),
        solo_review=get_review_path("solos"),
        single_note_shards=described("accompanied", ACCOMPANIED_EXTRACTOR, "notes", 2000, copies=1),
        single_note_review=LINKED_NOTES,
    output:
        f"{MIX_PREDICTIONS_DIRECTORY}/robust.h5",
    log:
        log("predict_mixes/robust"),
    params:
        function=JobFunction("studies.mixes.predictions:predict_mixes_robust"),
        instruments=INSTRUMENTS,
        min_note_s=MIX.min_note_s,
        seed=settings.seed,
    script:
        CALL


rule predict_duets:
    input:
        notes=rules.describe_duets.output,
        solos=MIX_SOLOS,
        parts=MIX_PARTS,
    output:
        f"{MIX_PREDICTIONS_DIRECTORY}/variants/duets.h5",
    log:
        log("predict_duets"),
    params:
        function=JobFunction("studies.mixes.predictions:predict_duets"),
        **MIX_TRAINING_PARAMS,
    script:
        CALL


rule multipitch:
    input:
        ensembles=get_review_path("ensembles"),
    output:
        **tables("multipitch", "multipitch_notes", "multipitch_per_piece"),
    log:
        log("multipitch"),
    params:
        function=JobFunction("studies.mixes.pitch_tables:build_multipitch_tables"),
        piece_s=MIX.piece_s,
    script:
        CALL


rule duets:
    input:
        predictions=MIX_PREDICTIONS,
        parts=MIX_PARTS,
        truth=MIX_TRUTH,
    output:
        **tables("duets", "duets_per_piece", "duets_per_instrument", "duets_roll"),
    log:
        log("duets"),
    params:
        function=JobFunction("studies.mixes.duet_tables:build_duets_tables"),
    script:
        CALL


rule duets_variants:
    input:
        variants=rules.predict_duets.output,
        parts=MIX_PARTS,
    output:
        get_table_path("duets_variants"),
    log:
        log("duets_variants"),
    params:
        function=JobFunction("studies.mixes.duet_tables:build_duets_variants_table"),
        min_durations_s=MIX_MIN_DURATIONS_S,
    script:
        CALL


rule chunk_lengths:
    input:
        predictions=MIX_PREDICTIONS,
        variants=rules.predict_duets.output,
        parts=MIX_PARTS,
    output:
        **tables("chunk_lengths", "chunk_lengths_training", "chunk_lengths_minimum"),
    log:
        log("chunk_lengths"),
    params:
        function=JobFunction("studies.mixes.duet_tables:build_chunk_lengths_tables"),
        min_durations_s=MIX_MIN_DURATIONS_S,
    script:
        CALL


rule feature_search:
    input:
        note_shards=list_note_shards("source_reduction"),
        duet_notes=rules.describe_duets.output,
        solos=MIX_SOLOS,
        parts=MIX_PARTS,
    output:
        **tables("feature_search", "feature_search_leaky", "feature_search_steps"),
    log:
        log("feature_search"),
    params:
        function=JobFunction("studies.mixes.search:build_feature_search_tables"),
        max_steps=MIX.search_steps,
        **MIX_TRAINING_PARAMS,
    script:
        CALL


rule resynthesis_solos:
    input:
        solos=MIX_SOLOS,
    output:
        **tables("resynthesis_solos", "resynthesis_solos_paper_instruments"),
    log:
        log("resynthesis_solos"),
    params:
        function=JobFunction("studies.mixes.solo_tables:build_resynthesis_solos_tables"),
        min_note_s=MIX.min_note_s,
        fold_count=MIX.solo_folds,
        seed=settings.seed,
        **MIX_TRAINING_PARAMS,
    script:
        CALL


rule resynthesis_duets:
    input:
        predictions=MIX_PREDICTIONS,
        parts=MIX_PARTS,
    output:
        **tables("resynthesis_duets", "resynthesis_duets_conditions"),
    log:
        log("resynthesis_duets"),
    params:
        function=JobFunction("studies.mixes.duet_tables:build_resynthesis_duets_tables"),
        min_durations_s=MIX_MIN_DURATIONS_S,
    script:
        CALL


rule mixes:
    input:
        predictions=MIX_PREDICTIONS,
        mix_trained_predictions=expand(rules.predict_mixes.output.solos_and_mixes, method=PAPER_METHODS),
        parts=MIX_PARTS,
    output:
        **tables("mixes", "mixes_paper_instruments", "mixes_mean", "mixes_conditions"),
        **tables("mixes_per_instrument", "mixes_confusions"),
    log:
        log("mixes"),
    params:
        function=JobFunction("studies.mixes.mix_tables:build_mixes_tables"),
        min_durations_s=MIX_MIN_DURATIONS_S,
    script:
        CALL


rule mixes_miqr:
    input:
        predictions=MIX_PREDICTIONS,
        parts=MIX_PARTS,
    output:
        **tables("mixes_miqr", "mixes_miqr_conditions"),
    log:
        log("mixes_miqr"),
    params:
        function=JobFunction("studies.mixes.mix_tables:build_mixes_miqr_tables"),
        min_durations_s=MIX_MIN_DURATIONS_S,
        removed_pct=MIX.miqr_removed_pct,
    script:
        CALL


rule encode_mix_sounds:
    input:
        parts=MIX_PARTS,
        truth=MIX_TRUTH,
    output:
        directory(f"{RESULTS}/sounds/mixes"),
    log:
        log("encode_mix_sounds"),
    params:
        function=JobFunction("studies.mixes.analysis:encode_mix_sounds"),
    script:
        CALL
