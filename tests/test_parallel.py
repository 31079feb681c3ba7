import builtins
import io
import os
import time
from collections import deque

import pytest

from gpmeasures import GpmeasuresError
from gpmeasures.parallel import map_tasks, resolve_job_count


@pytest.mark.parametrize("jobs", [1, 2])
def test_map_tasks_runs_tasks_appended_during_iteration(jobs):
    tasks = deque([(2, 2), (3, 2)])
    results = []
    for result in map_tasks(pow, tasks, jobs):
        results.append(result)
        if result < 10:
            tasks.append((result, 2))
    assert sorted(results) == [4, 9, 16, 81]


@pytest.mark.parametrize(("ordered", "expected"), [(True, [0.3, 0]), (False, [0, 0.3])])
def test_map_tasks_yields_in_submission_or_completion_order(ordered, expected):
    def sleep_and_return(seconds):
        time.sleep(seconds)
        return seconds

    results = map_tasks(sleep_and_return, [(0.3,), (0,)], 2, threads=True, ordered=ordered)
    assert list(results) == expected


def test_map_tasks_propagates_worker_exception():
    with pytest.raises(ZeroDivisionError):
        list(map_tasks(divmod, deque([(1, 1), (1, 0)]), 2))


def test_map_tasks_raises_after_repeated_worker_death():
    with pytest.raises(GpmeasuresError, match="worker process died"):
        list(map_tasks(os._exit, deque([(1,), (1,)]), 2))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="requires CPU affinity")
def test_default_job_count_honours_cpu_affinity():
    original_mask = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(original_mask)})
    try:
        assert resolve_job_count(None) == 1
        assert resolve_job_count(3) == 3
    finally:
        os.sched_setaffinity(0, original_mask)


def test_default_job_count_honours_cgroup_quota(monkeypatch):
    resolve_job_count(None)  # Completes the lazy import before `open` is patched.
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 32)
        patch.setattr(os, "sched_getaffinity", lambda pid: set(range(32)), raising=False)
        patch.setattr(os.path, "exists", lambda path: path == "/sys/fs/cgroup/cpu.max")
        patch.setattr(builtins, "open", lambda path: io.StringIO("300000 100000"))
        job_count = resolve_job_count(None)
    assert job_count == 3
