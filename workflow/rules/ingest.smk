# Downloads become directories, directories become indexes, and the described notes are gathered.
import hashlib

from timbrel.datasets.catalogue import format_download_notice
from timbrel.datasets.readers import READERS

DOWNLOAD_FLAG = RESULTS + "/index/downloaded/{directory_id}"
DOWNLOADS = {
    hashlib.sha256(bytes(survey.download_directory)).hexdigest()[:16]: survey
    for survey in SURVEYS.values()
    if survey.needs_download
}
if DOWNLOADS and workflow.is_main_process:
    print(format_download_notice([survey.entry.download for survey in DOWNLOADS.values()]), file=sys.stderr)


def get_download_flags(wildcards):
    directory = SURVEYS[wildcards.kind, wildcards.database].download_directory
    return [
        DOWNLOAD_FLAG.format(directory_id=directory_id)
        for directory_id, survey in DOWNLOADS.items()
        if survey.download_directory == directory
    ]


def get_index_options(wildcards):
    entry = SURVEYS[wildcards.kind, wildcards.database].entry
    return entry.model_dump(include={"format", "pattern", "shareable"}) | {"directory": str(entry.directory)}


def get_index_dependencies(wildcards):
    """An index of ensembles holds the absolute paths of annotations under the results."""
    results_paths = [os.path.abspath(RESULTS)] if wildcards.kind == "ensembles" else []
    return [SURVEYS[wildcards.kind, wildcards.database], *results_paths]


localrules:
    fetch_database,  # a cluster's nodes may have no network


rule fetch_database:
    output:
        temp(touch(DOWNLOAD_FLAG)),
    log:
        log("fetch/{directory_id}"),
    params:
        function=JobFunction("datasets.fetch:fetch_database"),
        download_name=lambda w: DOWNLOADS[w.directory_id].entry.download,
        directory=lambda w: DOWNLOADS[w.directory_id].download_directory,
    script:
        CALL


rule index_database:
    input:
        get_download_flags,
    output:
        RESULTS + "/index/{kind}/{database}.h5",
    log:
        log("index/{kind}/{database}"),
    resources:
        **scale_resources(lambda w: [(w.kind, w.database)]),
    params:
        function=JobFunction("studies.databases:index_database", tuple(reader.reference for reader in READERS.values())),
        depends_on=get_index_dependencies,
        options=get_index_options,
        instruments=INSTRUMENTS,
        cache=lambda w: get_index_cache(w.kind, w.database),
    script:
        CALL


def get_review_path(kind):
    """All the indexes of a kind in one file, corrected, with one source for each recording."""
    return f"{RESULTS}/index/{kind}.h5"


with exit_on_error():
    CORRECTIONS = settings.get_corrections_path()


rule review_notes:
    input:
        indexes=list_index_paths("notes"),
    output:
        notes=get_review_path("notes"),
        corrections=get_table_path("corrections"),
    log:
        log("review_notes"),
    resources:
        **scale_resources(lambda _: [key for key in SURVEYS if key[0] == "notes"]),
    params:
        function=JobFunction("features.review:review_notes"),
        corrections_file=CORRECTIONS,  # not an input, since it need not exist
        depends_on=lambda _: [CORRECTIONS.is_file() and hashlib.sha256(CORRECTIONS.read_bytes()).hexdigest()],
        instruments=INSTRUMENTS,
        cache=Path(get_index_cache("review", "notes")),
    script:
        CALL


rule review_performances:
    input:
        solos=list_index_paths("solos"),
        ensembles=list_index_paths("ensembles"),
    output:
        solos=get_review_path("solos"),
        ensembles=get_review_path("ensembles"),
    log:
        log("review_performances"),
    resources:
        **scale_resources(lambda _: [key for key in SURVEYS if key[0] != "notes"]),
    params:
        function=JobFunction("features.review:review_performances"),
        cache=Path(get_index_cache("review", "performances")),
    script:
        CALL


LINKED_NOTES = f"{RESULTS}/index/notes_linked_to_solos.h5"


rule link_notes:
    input:
        notes=get_review_path("notes"),
        performances=[get_review_path("solos"), get_review_path("ensembles")],
    output:
        LINKED_NOTES,
    log:
        log("link_notes"),
    resources:
        **scale_resources(lambda _: SURVEYS),
    params:
        function=JobFunction("features.review:link_notes"),
        cache=Path(get_index_cache("review", "links")),
    script:
        CALL


NOTE_SHARDS = described("full", "features.notes:extract_note", "notes")


rule gather_notes:
    input:
        shards=NOTE_SHARDS,
        review=get_review_path("notes"),
    output:
        NOTES,
    log:
        log("gather_notes"),
    params:
        function=JobFunction("features.gather:gather_examples"),
        instruments=INSTRUMENTS,
    script:
        CALL


rule inventory:
    input:
        notes=NOTES,
        indexes=[path for kind in KINDS for path in list_index_paths(kind)],
        reviews=[get_review_path(kind) for kind in KINDS if kind == "notes" or list_index_paths(kind)],
        rejections=get_rejection_paths(NOTE_SHARDS),
    output:
        **tables("databases", "rejected", "duplicates"),
    log:
        log("inventory"),
    params:
        function=JobFunction("studies.databases:build_inventory_tables"),
    script:
        CALL
