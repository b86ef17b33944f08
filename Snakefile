# The timbrel study. Data flows one way, and every output lies under `results_dir`:
#
#   index/KIND/DATABASE.h5                 what each sound is
#   descriptors/EXTRACTOR/KIND/DATABASE/   its features, in shards, beside descriptors/cache/
#   examples/                              the shards gathered
#   predictions/PROTOCOL/CLASSIFIER.h5     a prediction for each test row
#   tables/, figures/, report.html         what people read
#   records/                               what made each of those, which decides what reruns
from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/databases.smk"
include: "workflow/rules/describe.smk"
include: "workflow/rules/ingest.smk"
include: "workflow/rules/notes.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/outliers.smk"
include: "workflow/rules/solos.smk"
include: "workflow/rules/mixes.smk"
include: "workflow/rules/robust.smk"
include: "workflow/rules/weights.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.export.output,
        list_supported_files,
