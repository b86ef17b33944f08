"""Check each rule against the function that it names, without running any job."""

import inspect
import json
import subprocess
import sys

import pytest
from tiny_study import make_study

from timbrel.report.sections import FIGURES, SECTIONS
from timbrel.sources import import_function
from timbrel.workflow.arguments import WORKFLOW_DIRECTORY
from timbrel.workflow.job import RESERVED_PARAMS

# In a process of its own, since reading the Snakefile patches Snakemake.
LIST_RULES = """
import json, sys
from pathlib import Path
from types import SimpleNamespace
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings

wildcards = SimpleNamespace(classifier="lda_knn", extractor="full", name="databases")
with SnakemakeApi() as api:
    workflow = api.workflow(ResourceSettings(), snakefile=Path(sys.argv.pop()))._workflow
    rules = {}
    for rule in workflow.rules:
        if rule.script:
            function = rule.params.function
            rules[rule.name] = {
                "function": (function(wildcards) if callable(function) else function).name,
                "arguments": [*rule.input.keys(), *rule.params.keys()],
                "optional_arguments": [*rule.output.keys(), *rule.wildcard_names],
                "outputs": list(map(str, rule.output)),
            }
print(json.dumps(rules))
"""


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    make_study(root, notes=3)
    command = [sys.executable, "-c", LIST_RULES, WORKFLOW_DIRECTORY / "Snakefile"]
    return json.loads(subprocess.check_output(command, cwd=root))


def test_rules_bind_to_their_functions(rules):
    assert len(rules) > 70
    errors = {}
    for name, rule in rules.items():
        signature = inspect.signature(import_function(rule["function"]))
        arguments = set(rule["arguments"]) - set(RESERVED_PARAMS)
        arguments |= signature.parameters.keys() & rule["optional_arguments"]
        try:
            signature.bind(**dict.fromkeys(arguments))
        except TypeError as error:
            errors[name] = str(error)
    assert not errors


def test_rules_cover_tables_of_report(rules):
    outputs = {path for rule in rules.values() for path in rule["outputs"]}
    names = {name for section in SECTIONS.values() for name in section.tables}
    names |= {name for figure in FIGURES.values() for name in figure.table_names}
    assert {f"results/tables/{name}.csv" for name in names} <= outputs
