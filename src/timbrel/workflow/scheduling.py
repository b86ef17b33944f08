"""Make Snakemake rerun jobs by `records`, and let only one run write to a results directory.

Snakemake compares modification times, and keeps params in ``.snakemake/`` by output path. Neither
survives a copy of the results, and it has no interface for replacing them. This module therefore
subclasses its DAG, and relies on its internals.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import snakemake.api  # breaks an import cycle inside snakemake.workflow
import snakemake.workflow
from filelock import BaseFileLock, FileLock, Timeout
from snakemake.dag import DAG
from snakemake.io import is_flagged
from snakemake.jobs import Job

from timbrel.datasets.survey import DatabaseSurvey
from timbrel.errors import TimbrelError
from timbrel.workflow.functions import JobFunction
from timbrel.workflow.records import JobSignature, RecordStore


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the run with the message of a `TimbrelError`, rather than with a traceback."""
    try:
        yield
    except TimbrelError as error:
        sys.exit(f"timbrel: {error}")


def acquire_lock(results_directory: Path) -> BaseFileLock:
    """Lock ``results_directory``. The system releases the lock however the process ends."""
    lock = FileLock(results_directory / ".lock", thread_local=False)
    try:
        results_directory.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise TimbrelError(
            f"another study is writing to {results_directory}; wait for it, or set another "
            "results_dir"
        ) from None
    except OSError as error:
        raise TimbrelError(
            f"cannot write to {results_directory}: {error.strerror}; set another results_dir"
        ) from error
    return lock


def install_record_checks(workflow: Any, results_directory: str) -> None:
    """Replace the rerun triggers of a Snakemake ``workflow`` whose DAG is not yet built."""

    async def get_no_time(_: Job) -> None:
        """Without the time of its outputs, no input counts as newer than a job."""

    Job.output_mintime = property(get_no_time)
    snakemake.workflow.DAG = partial(_RecordedDag, results_directory=results_directory)
    type(workflow).rerun_triggers = frozenset()
    type(workflow).log_provenance_info = type(workflow).log_missing_metadata_info = lambda _: None


class _RecordedDag(DAG):
    def __init__(self, *args: Any, results_directory: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._results_directory = Path(results_directory)
        self._records = RecordStore(results_directory)
        self._results_lock: BaseFileLock | None = None
        self._signatures: dict[Job, JobSignature] = {}  # of the running jobs
        self._up_to_date_jobs: set[Job] = set()

    async def init(self, progress: bool = False) -> None:
        if self.workflow.executor_plugin is not None and not self.workflow.dryrun:
            self._lock_results()
        await super().init(progress)

    async def clean(self, only_temp: bool = False, dryrun: bool = False) -> None:
        if not dryrun:
            self._lock_results()
        await super().clean(only_temp, dryrun)

    async def update_needrun(self, create_inventory: bool = False) -> None:
        with exit_on_error():
            for job in self.jobs:
                if not (self.reason(job) or self.finished(job) or job in self._up_to_date_jobs):
                    self._check_job(job)
            if self._results_lock:
                self._records.save_digests()
        await super().update_needrun(create_inventory)

    def register_running(self, jobs: Any) -> None:
        """Take signatures before the jobs start, so that an edit during one leaves it stale."""
        if self._results_lock:
            with exit_on_error():
                for job in _expand_groups(jobs):
                    self._signatures[job] = self._build_signature(job)
        super().register_running(jobs)

    async def finish(self, job: Any, update_checkpoint_dependencies: bool = True) -> bool:
        if self._results_lock:
            with exit_on_error():
                for member in _expand_groups([job]):
                    signature = self._signatures.pop(member)
                    for path in member.output:
                        if not is_flagged(path, "temp"):
                            self._records.write_record(path, signature)
                self._records.save_digests()
        return await super().finish(job, update_checkpoint_dependencies)

    def _lock_results(self) -> None:
        with exit_on_error():
            self._results_lock = self._results_lock or acquire_lock(self._results_directory)

    def _check_job(self, job: Job) -> None:
        """Give a stale job a reason to run."""
        if not job.output or any(is_flagged(path, "checkpoint_target") for path in job.input):
            return  # a target rule; or a placeholder, which is replaced once its inputs are known
        signature = self._build_signature(job)
        for path in job.output:
            if change := self._records.find_change(path, signature):
                self.reason(job).params_changed = f"{path}: {change}"
                return
        self._up_to_date_jobs.add(job)

    def _build_signature(self, job: Job) -> JobSignature:
        """Unnamed inputs only order the jobs, so they are no part of a signature."""
        params = dict(job.params.items())
        function: JobFunction | None = params.pop("function", None)
        params["depends_on"] = [
            value.compute_digest(save_cache=self._results_lock is not None)
            if isinstance(value, DatabaseSurvey)
            else value
            for value in params.get("depends_on", [])
        ]
        inputs = {
            name: [paths] if isinstance(paths, str) else paths for name, paths in job.input.items()
        }
        return self._records.build_signature(
            function.compute_digest() if function else "", params, inputs
        )


def _expand_groups(jobs: Iterable[Any]) -> list[Job]:
    return [member for job in jobs for member in (job if job.is_group() else [job])]
