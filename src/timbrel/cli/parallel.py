"""Apply a function to many sound files on every core, and continue after a bad file."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import batched
from pathlib import Path

from timbrel.cli.output import print_error
from timbrel.dsp.allocator import tune_allocator
from timbrel.errors import TimbrelError
from timbrel.outputs import STANDARD_STREAM, is_file_descriptor
from timbrel.progress import track_progress

# Short sounds hold the GIL for much of their time, so processes are faster than threads once there
# are enough files to cover a process's start-up.
MIN_FILES_FOR_PROCESSES = 500
_BATCH_SIZE = 16
_STANDARD_INPUT_PATHS = (STANDARD_STREAM, Path("/dev/stdin"))

type _Outcomes[Result] = Generator[Result | TimbrelError]


def process_files[Result](
    files: Sequence[Path], function: Callable[[Path], Result], description: str
) -> dict[Path, Result]:
    """Call ``function`` on each of ``files``. Ctrl-C does not wait for the calls in progress.

    Parameters
    ----------
    files
        The sound files.
    function
        A picklable function. If it raises `TimbrelError`, the file is reported on standard error.
    description
        The label of the progress bar.

    Returns
    -------
    dict
        The result for each file that did not fail, in the order of ``files``.
    """
    from threadpoolctl import threadpool_limits

    core_count = os.process_cpu_count() or 1
    use_processes = (
        core_count > 1
        and len(files) >= MIN_FILES_FOR_PROCESSES
        # A worker process does not inherit the descriptors of this one.
        and not any(file in _STANDARD_INPUT_PATHS or is_file_descriptor(file) for file in files)
    )
    map_files = _map_in_processes if use_processes else _map_in_threads
    results = {}
    with threadpool_limits(1), closing(map_files(function, files, core_count)) as outcomes:
        for file, outcome in zip(
            files, track_progress(outcomes, description, len(files)), strict=True
        ):
            if isinstance(outcome, TimbrelError):
                print_error(f"{file}: {outcome}")
            else:
                results[file] = outcome
    return results


def _map_in_threads[Result](
    function: Callable[[Path], Result], files: Sequence[Path], core_count: int
) -> _Outcomes[Result]:
    executor = ThreadPoolExecutor(core_count)
    try:
        yield from executor.map(partial(_process_file, function), files)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _map_in_processes[Result](
    function: Callable[[Path], Result], files: Sequence[Path], core_count: int
) -> _Outcomes[Result]:
    """Share batches between spawned workers and this process, which works while they start."""
    batches = list(batched(files, _BATCH_SIZE, strict=False))
    worker_count = min(core_count - 1, len(batches))
    executor = ProcessPoolExecutor(
        worker_count, multiprocessing.get_context("spawn"), _initialize_worker
    )
    try:
        # Workers inherit the blocked signal, so Ctrl-C prints no traceback from them.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            futures = [executor.submit(_process_batch, function, batch) for batch in batches]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
        pending: deque[Future[list[Result | TimbrelError]]] = deque()
        for batch, future in zip(batches, futures, strict=True):
            if future.cancel():  # no worker has taken the batch
                future = Future()
                future.set_result(_process_batch(function, batch))
            pending.append(future)
            while pending and pending[0].done():
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
        executor.shutdown()
    except BrokenExecutor as error:
        raise TimbrelError("a worker process was killed, possibly for lack of memory") from error
    finally:
        executor.kill_workers()


def _initialize_worker() -> None:
    """Limit the libraries that the worker will import to one thread; exit with the parent."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    tune_allocator()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _process_batch[Result](
    function: Callable[[Path], Result], files: Sequence[Path]
) -> list[Result | TimbrelError]:
    return [_process_file(function, file) for file in files]


def _process_file[Result](function: Callable[[Path], Result], file: Path) -> Result | TimbrelError:
    try:
        return function(file)
    except TimbrelError as error:
        return error.with_traceback(None)  # the frames would keep the samples in memory
