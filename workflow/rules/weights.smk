# Retrain the shipped weights; see docs/pitches.md and docs/model-card.md.
# None of these rules is part of the default target.
SHIPPABLE_SOLOS = ["urmp"]  # the collections of solos that shipped weights may be trained on


rule pitch_weights:
    input:
        notes=get_review_path("notes"),
        solos=list_index_paths("solos"),
    output:
        f"{RESULTS}/weights/pitches.npz",
    log:
        log("pitch_weights"),
    resources:
        mem_mb=lambda _, attempt: attempt * 6000,
        runtime=lambda _, attempt: attempt * 60,
    params:
        function=JobFunction("recognize.retraining:train_pitch_weights"),
        collections=SHIPPABLE_SOLOS,
        mix_count=6000,
        seed=settings.seed,
    script:
        CALL


rule voice_weights:
    input:
        notes=get_review_path("notes"),
        solos=list_index_paths("solos"),
    output:
        f"{RESULTS}/weights/voices.npz",
    log:
        log("voice_weights"),
    resources:
        mem_mb=lambda _, attempt: attempt * 4000,
        runtime=lambda _, attempt: attempt * 60,
    params:
        function=JobFunction("recognize.retraining:train_voice_weights"),
        collections=SHIPPABLE_SOLOS,
        mix_count=5000,
        seed=settings.seed,
    script:
        CALL


rule recognizer_weights:
    input:
        notes=ROBUST_NOTES,
        solos=get_review_path("solos"),
    output:
        f"{RESULTS}/weights/shipped.h5",
    log:
        log("recognizer_weights"),
    resources:
        mem_mb=lambda _, attempt: attempt * 4000,
        runtime=lambda _, attempt: attempt * 60,
    params:
        function=JobFunction("recognize.retraining:train_recognizer_weights"),
        collections=SHIPPABLE_SOLOS,
        copies=ROBUST.copies,
        seed=settings.seed,
    script:
        CALL
