# The size of each database, and the resources of the jobs that read its sounds.
from timbrel.datasets.survey import DatabaseSurvey, check_registered_names
from timbrel.settings.data import KINDS


def get_index_cache(kind, database):
    return f"{RESULTS}/index/cache/{kind}/{database}"


SURVEYS = {
    (kind, name): DatabaseSurvey(entry, Path(get_index_cache(kind, name)))
    for kind in KINDS
    for name, entry in settings.get_databases(kind).items()
}
with exit_on_error():
    check_registered_names(settings)
    SOUND_COUNTS = {key: survey.count_sounds() for key, survey in SURVEYS.items()}


def scale_resources(get_keys, get_shard_count=lambda _: 1):
    """Return the resources of a rule that reads the databases `get_keys(wildcards)` of `SURVEYS`.

    Sounds are not inputs, so the profile's defaults cannot follow their size.
    """

    def get_memory_mb(wildcards, attempt):
        return attempt * (2000 + sum(SOUND_COUNTS[key] for key in get_keys(wildcards)) // 100)

    def get_runtime_min(wildcards, attempt):
        total_min = sum(SOUND_COUNTS[key] / 1000 + SURVEYS[key].size_mb / 100 for key in get_keys(wildcards))
        return attempt * (15 + int(total_min / get_shard_count(wildcards)))

    return {"mem_mb": get_memory_mb, "runtime": get_runtime_min}
