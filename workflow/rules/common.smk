# The validated settings, and the functions that every rule file uses.
import os
import sys
from pathlib import Path

from timbrel.learn.classifiers import get_classifier_spec
from timbrel.settings.loading import DEFAULT_CONFIG_PATH, read_config
from timbrel.settings.study import load_settings
from timbrel.workflow.arguments import resolve_workflow_profile
from timbrel.workflow.functions import JobFunction
from timbrel.workflow.scheduling import exit_on_error, install_record_checks
from timbrel.workflow.workarounds import apply_workarounds

apply_workarounds()

with exit_on_error():
    if DEFAULT_CONFIG_PATH.exists() and read_config(DEFAULT_CONFIG_PATH):

        configfile: str(DEFAULT_CONFIG_PATH)

    for config_path in workflow.overwrite_configfiles:
        read_config(Path(config_path))
    settings = load_settings(config)
    for classifier_name in settings.classifiers:
        get_classifier_spec(classifier_name)

RESULTS = Path(settings.results_dir).expanduser().as_posix()
CALL = str(Path(workflow.basedir, "workflow", "scripts", "call.py"))
INSTRUMENTS = [instrument.model_dump() for instrument in settings.instruments]
NOTES = f"{RESULTS}/examples/notes.h5"
ROBUST_NOTES = f"{RESULTS}/examples/robust_notes.h5"
WINDOWS = f"{RESULTS}/examples/windows.h5"
ROBUST_WINDOWS = f"{RESULTS}/examples/robust_windows.h5"

if workflow.is_main_process:
    install_record_checks(workflow, RESULTS)
    with exit_on_error():
        resolve_workflow_profile(sys.argv[1:])
    # The default is set here, because in the workflow's profile it would override a site's.
    if workflow.resource_settings.cores is None and workflow.resource_settings.nodes is None:
        workflow.resource_settings.cores = os.process_cpu_count()
        workflow.register_resource("_cores", os.process_cpu_count())


wildcard_constraints:
    kind="notes|solos|ensembles",
    database="[^/]+",
    classifier=r"\w+",
    protocol=r"\w+",


def get_table_path(name):
    return f"{RESULTS}/tables/{name}.csv"


def tables(*names):
    """Named outputs, for a function that returns a dict of tables."""
    return {name: get_table_path(name) for name in names}


def log(name):
    return f"{RESULTS}/logs/{name}.log"


def list_index_paths(kind):
    return [f"{RESULTS}/index/{kind}/{name}.h5" for name in settings.get_databases(kind)]
