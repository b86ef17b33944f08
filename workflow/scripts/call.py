"""Every rule's script; `timbrel.workflow.job.run_job` says how a rule's function is called."""

from timbrel.workflow.job import run_job

run_job(snakemake)  # noqa: F821
