import threading
import time

import pytest
from threadpoolctl import threadpool_info

from ictal.checkpoints import checkpoints
from ictal.parallel import current_jobs, parallel_map, resources


@pytest.mark.parametrize("processes", [False, True])
def test_results_keep_their_order(processes):
    with resources(jobs=2):
        assert parallel_map(abs, range(0, -30, -1), processes=processes) == list(range(30))


@pytest.mark.parametrize("jobs", [1, 3])
def test_jobs_bounds_nested_maps_and_library_threads_together(jobs):
    import sklearn.ensemble  # noqa: F401 (loads BLAS and OpenMP)

    threads = set()

    def inner(_):
        threads.add(threading.get_ident())
        time.sleep(0.01)
        return max(pool["num_threads"] for pool in threadpool_info()), current_jobs()

    with resources(jobs=jobs):
        seen = parallel_map(lambda _: parallel_map(inner, range(2)), range(6))
    assert len(threads) == jobs
    assert {limits for part in seen for limits in part} == {(1, 1)}


def test_an_interrupted_map_redoes_only_unfinished_items(tmp_path):
    calls = []

    def work(item):
        calls.append(item)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return item * 10

    with resources(jobs=1):
        with pytest.raises(KeyboardInterrupt), checkpoints(tmp_path):
            parallel_map(work, range(4), resume_key="work")
        with checkpoints(tmp_path):
            assert parallel_map(work, range(4), resume_key="work") == [0, 10, 20, 30]
            assert parallel_map(work, [7], resume_key="other work") == [70]
    assert calls == [0, 1, 2, 2, 3, 7]
