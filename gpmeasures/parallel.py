"""A map over tasks: serial, in threads, in worker processes or on a Dask cluster."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple

lazy import joblib
lazy import multiprocess

from gpmeasures.errors import GpmeasuresError, check_range, import_extra

type TaskArguments = tuple[Any, ...]

#: A task whose worker dies this many times is assumed to be the cause.
_MAX_ATTEMPTS = 3
_CONNECT_TIMEOUT_SECONDS = 10


class _Executor(NamedTuple):
    submit: Callable[..., Future[Any]]
    #: The maximum number of submitted tasks whose results have not been consumed.
    capacity: int


def resolve_job_count(jobs: int | None) -> int:
    """Return `jobs`, or if it is None the CPU count within the affinity mask and cgroup quota."""
    return int(joblib.cpu_count()) if jobs is None else check_range("jobs", jobs, 1)


@contextmanager
def override_interrupt_handler(handler: Any) -> Iterator[None]:
    """Install `handler` for SIGINT within the block. Outside the main thread, do nothing."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def map_tasks[Result](
    function: Callable[..., Result],
    tasks: Iterable[TaskArguments],
    jobs: int,
    *,
    cluster: str | None = None,
    threads: bool = False,
    ordered: bool = False,
) -> Generator[Result]:
    """Yield `function(*task)` for each task, in completion order unless `ordered`.

    `tasks` is consumed as workers become idle, and a deque may be extended between results.
    `threads` suits functions that release the GIL, as Arrow and NumPy do.
    """
    if isinstance(tasks, deque):
        jobs = min(jobs, len(tasks))
    iterator = iter(tasks)

    def iter_next_tasks(count: int) -> Iterator[TaskArguments]:
        if isinstance(tasks, deque):
            return (tasks.popleft() for _ in range(min(count, len(tasks))))
        return islice(iterator, count)

    if jobs <= 1 and not cluster:
        while (task := next(iter_next_tasks(1), None)) is not None:
            yield function(*task)
        return
    open_local = _open_thread_pool if threads else _open_process_pool
    with _open_cluster(cluster) if cluster else open_local(jobs) as executor:
        running: list[Future[Result]] = []
        while True:
            new_tasks = iter_next_tasks(executor.capacity - len(running))
            running += [executor.submit(function, *task) for task in new_tasks]
            if not running:
                return
            ready = running[0] if ordered else wait(running, return_when=FIRST_COMPLETED).done.pop()
            running.remove(ready)
            yield ready.result()


@contextmanager
def _open_thread_pool(count: int) -> Iterator[_Executor]:
    pool = ThreadPoolExecutor(count)
    try:
        # One extra task is queued, so that no thread idles while the caller handles a result.
        yield _Executor(pool.submit, count + 1)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _open_cluster(address: str) -> Iterator[_Executor]:
    distributed = import_extra("distributed", "cluster", "`cluster`")
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GpmeasuresError(f"cannot connect to a Dask scheduler at {address}: {error}") from None
    with client:
        thread_count = sum(client.nthreads().values())
        try:
            yield _Executor(client.get_executor(pure=False).submit, 2 * max(1, thread_count))
        except distributed.KilledWorker:
            raise GpmeasuresError("cluster workers died repeatedly on one task") from None


@contextmanager
def _open_process_pool(count: int) -> Iterator[_Executor]:
    """Run workers with one pipe and one waiting thread each.

    A pipe reports a killed worker, whereas `multiprocess.Pool` waits forever for its result.
    """
    # Forking is unsafe with the threads of NumPy and Arrow, and is POSIX only.
    context = multiprocess.get_context("spawn")
    processes: list[Any] = []
    idle_pipes: SimpleQueue[Any] = SimpleQueue()
    closing = threading.Event()
    start_lock = threading.Lock()

    def start_worker() -> None:
        parent_pipe, child_pipe = context.Pipe()
        with start_lock, child_pipe:
            if not closing.is_set():
                process = context.Process(target=_serve_tasks, args=(child_pipe,), daemon=True)
                # The worker inherits SIG_IGN, so Ctrl-C during its startup prints no traceback.
                with override_interrupt_handler(signal.SIG_IGN):
                    process.start()
                processes.append(process)
        idle_pipes.put(parent_pipe)

    def run_in_worker(function: Callable[..., Any], *task: Any) -> Any:
        for _ in range(_MAX_ATTEMPTS):
            pipe = idle_pipes.get()
            try:
                pipe.send((function, task))
                result, error = pipe.recv()
            except EOFError, OSError:
                start_worker()
                continue
            idle_pipes.put(pipe)
            if error:
                raise error
            return result
        raise GpmeasuresError(
            f"a worker process died in {_MAX_ATTEMPTS} attempts at one task; reduce `jobs` if "
            "memory ran out, or add an `if __name__ == '__main__':` guard to the script"
        )

    with _open_thread_pool(count) as threads:
        try:
            for _ in range(count):
                start_worker()
            yield _Executor(lambda *task: threads.submit(run_in_worker, *task), threads.capacity)
        finally:
            with start_lock:
                closing.set()
            for process in processes:
                process.terminate()
                process.join()


def _serve_tasks(pipe: Any) -> None:
    with override_interrupt_handler(signal.SIG_IGN), suppress(EOFError, OSError):
        while True:
            function, task = pipe.recv()
            pipe.send(_run_task(function, task))


def _run_task(function: Callable[..., Any], task: TaskArguments) -> tuple[Any, Exception | None]:
    try:
        return function(*task), None
    except Exception as error:
        return None, error
