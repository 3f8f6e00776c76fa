"""The one parallel map: threads, processes or a Dask cluster behind the same call.

Every item runs on one thread, numerical libraries included. That is what makes ``jobs`` a bound on all
threads together, and results the same for any ``jobs``.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from ictal.checkpoints import checkpoint, checkpoints
from ictal.errors import IctalError, require
from ictal.progress import track

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Resources:
    jobs: int | None = None
    client: Any = None
    worker: bool = False


_resources: ContextVar[_Resources | None] = ContextVar("resources", default=None)


def current_jobs() -> int:
    """How many threads the calling code may keep busy: 1 inside a worker."""
    held = _resources.get()
    if held and held.jobs:
        return held.jobs
    from joblib import cpu_count

    return int(cpu_count())


@contextmanager
def resources(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Give the maps inside the block ``jobs`` cores (default: as before, else all) or a Dask cluster."""
    if jobs is not None and jobs < 1:
        raise IctalError(f"jobs is {jobs}. Give the number of processor cores to use, 1 or more.")
    if jobs is None and cluster is None:
        yield
        return
    with ExitStack() as stack:
        client = stack.enter_context(_connect(cluster)) if cluster else None
        stack.callback(_resources.reset, _resources.set(_Resources(jobs or current_jobs(), client)))
        yield


def parallel_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    label: str | None = None,
    processes: bool = False,
    resume_key: str | None = None,
) -> list[R]:
    """``[function(item) for item in items]``, on the cores or the cluster in force.

    Threads are used unless ``processes`` is set, which suits work that holds the GIL or draws from a global
    random generator. A map inside a worker runs serially. A ``label`` marks long work: it names
    the progress bar, and only such work goes to a cluster. For processes and clusters, ``function`` and
    ``items`` must pickle. Given a ``resume_key``, which must change with the work's content, each result is
    kept in the checkpoints in force, and the items that an interrupted attempt finished are skipped.
    """
    work = list(items)
    store = checkpoint(resume_key) if resume_key else None
    results: dict[int, R] = store.finished() if store else {}
    missing = [index for index in range(len(work)) if index not in results]
    with _one_thread_each(), checkpoints(None):  # work nested in an item is kept with that item
        todo = [work[index] for index in missing]
        computed = track(_results(function, todo, processes, remote=label is not None), label, len(todo))
        for position, result in enumerate(computed):
            results[missing[position]] = result
            if store:
                store.keep(missing[position], result)
    return [results[index] for index in range(len(work))]


def _one_thread_each() -> AbstractContextManager[Any]:
    held = _resources.get()
    return nullcontext() if held and held.worker else _limit_libraries()


def _limit_libraries() -> Any:
    return _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so look again only after an import."""
    return ThreadpoolController()


def _results(function: Callable[[T], R], items: list[T], processes: bool, remote: bool) -> Iterator[R]:
    held, jobs = _resources.get(), current_jobs()
    task = partial(_as_worker, function)
    if remote and held and held.client:
        width = max(jobs, sum(held.client.nthreads().values()))
        yield from _in_order(held.client.get_executor(pure=False), partial(_limited, task), items, width)
    elif jobs == 1 or len(items) < 2:
        yield from map(function, items)
    elif processes:
        from joblib.externals.loky import get_reusable_executor

        yield from _in_order(get_reusable_executor(jobs), partial(_limited, task), items, jobs)
    else:
        # OpenMP keeps its limit per thread, so each new thread sets its own.
        with ThreadPoolExecutor(jobs, initializer=_limit_libraries) as pool:
            yield from _in_order(pool, task, items, jobs)


def _in_order(pool: Executor, task: Callable[[T], R], items: list[T], width: int) -> Iterator[R]:
    """Keep a few items per worker in flight, so that an error or Ctrl-C leaves little to wait for."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) > 4 * width:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _as_worker(function: Callable[[T], R], item: T) -> R:
    token = _resources.set(_Resources(jobs=1, worker=True))
    try:
        return function(item)
    finally:
        _resources.reset(token)


def _limited(function: Callable[[T], R], item: T) -> R:
    _limit_libraries()  # never restored: the process belongs to the pool, and its threads share the limit
    return function(item)


def _connect(address: str) -> Any:
    require("distributed", "cluster", "Running on a cluster")
    from distributed import Client

    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise IctalError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
