"""All that knows Dask: connecting, and getting each job done once although workers die."""

import asyncio
import logging
import pickle
import secrets
import time
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.comm import get_address_host

from traceglass import __version__
from traceglass.fleet import INSTALL, child
from traceglass.fleet.child import Failed
from traceglass.model.errors import UsageError
from traceglass.store.staging import temporary_folder

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.01, 0.2
_CENSUS_SECONDS = 1
_FETCH_SECONDS = 60
_TASKS_PER_THREAD = 3  # enough that no worker waits for the client
# Dask spends milliseconds on each task, so quick jobs share one.
_TASK_SECONDS = 1
_MOST_JOBS_IN_A_TASK = 16
_DEATHS_ALONE = 2
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS = {
    # Dask serves HTTP even without a dashboard, so it gets nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 0,  # `Cluster.run` tries again, with more care
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


@dataclass(eq=False)
class Job:
    subject: Any
    request: bytes
    hosts: tuple[str, ...] = ()
    """It can run only there."""
    liked_host: str | None = None
    timeout: float | None = None
    deaths_alone: int | None = None
    """None until it has been on a worker that died."""


Batch = tuple[Job, ...]
Outcome = tuple[Job, Any, str | None]
"""A job, what it gave or a `Failed`, and the host that ran it."""


def _take_batch(queue: deque[Job], staff: int, job_seconds: float) -> Batch:
    """Batches shrink with the queue, so that all workers end together."""
    share = len(queue) / (_TASKS_PER_THREAD * staff)
    size = min(share, _TASK_SECONDS / job_seconds, _MOST_JOBS_IN_A_TASK)
    batch = [queue.popleft()]
    while len(batch) + 1 <= size and queue[0].liked_host == batch[0].liked_host:
        batch.append(queue.popleft())
    return tuple(batch)


class Cluster:
    def __init__(self, client: Client, patience: float) -> None:
        self._client = client
        self._patience = patience
        self._job_seconds: float = _TASK_SECONDS
        self.address: str = client.scheduler.address

    def threads_by_host(self) -> Counter[str]:
        threads: Counter[str] = Counter()
        try:
            # Not scheduler_info(), which lists only the first five workers.
            for address, count in self._client.nthreads().items():
                threads[get_address_host(address)] += count
        except (OSError, RuntimeError, AttributeError) as error:
            raise _scheduler_lost(error) from None
        return threads

    def hosts(self) -> list[str]:
        """Waits for the first. Its empty job makes a cluster that scales by need start one."""
        if not self.threads_by_host():
            for _, result, _ in self.run([Job(None, child.pack(int))]):
                if isinstance(result, Failed):
                    raise UsageError(f"the cluster cannot work: {result.cause}")
        return sorted(self.threads_by_host())

    def run(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        """Gives each job once, as it ends. No result is left on a worker, where it could be lost.

        Dask blames a death on every task that the worker held. So those run again at the end, one
        at a time, and only one that still kills its worker fails.
        """
        suspects: deque[Job] = deque()
        self._job_seconds = _TASK_SECONDS  # until these jobs have been timed
        yield from self._run(jobs, suspects)
        while suspects:
            yield from self._run([suspects.popleft()], suspects)

    def _run(self, jobs: Iterable[Job], suspects: deque[Job]) -> Iterator[Outcome]:
        waiting: dict[tuple[str, ...], deque[Job]] = {}
        for job in jobs:
            waiting.setdefault(job.hosts, deque()).append(job)
        running: dict[tuple[str, ...], dict[Batch, Future]] = {hosts: {} for hosts in waiting}
        last_staffed = dict.fromkeys(waiting, time.monotonic())
        threads: Counter[str] = Counter()
        next_census = 0.0
        while any(waiting.values()) or any(running.values()):
            if (now := time.monotonic()) >= next_census:
                threads, next_census = self.threads_by_host(), now + _CENSUS_SECONDS
            for hosts, queue in waiting.items():
                futures = running[hosts]
                for batch in [batch for batch, future in futures.items() if future.done()]:
                    yield from self._collect(batch, futures.pop(batch), suspects)
                staff = sum(threads[host] for host in hosts or threads)
                if staff:
                    last_staffed[hosts] = now
                elif now - last_staffed[hosts] > self._patience:
                    place = f" on {' or '.join(hosts)}" if hosts else ""
                    cause = f"there was no worker{place} for {self._patience:g} s (--wait)"
                    yield from ((job, Failed(cause), None) for job in chain(*futures, queue))
                    futures.clear()
                    queue.clear()
                while queue and len(futures) < _TASKS_PER_THREAD * max(staff, 1):
                    batch = _take_batch(queue, max(staff, 1), self._job_seconds)
                    futures[batch] = self._submit(batch, threads)
            # What is under way will keep the workers busy for longer than this.
            fewest = min(map(len, chain(*running.values())), default=0)
            pause = min(fewest * self._job_seconds / 2, _LONGEST_PAUSE) if fewest > 1 else 0
            time.sleep(max(pause, _SHORTEST_PAUSE))

    def _submit(self, batch: Batch, threads: Counter[str]) -> Future:
        job = batch[0]
        liked = [job.liked_host] if job.liked_host in threads and len(threads) > 1 else None
        try:
            return self._client.submit(
                child.call,
                [(each.request, each.timeout) for each in batch],
                __version__,
                key=f"traceglass-{secrets.token_hex(16)}",
                workers=list(job.hosts) or liked,
                allow_other_workers=bool(liked and not job.hosts),
            )
        except Exception as error:  # Dask raises the base class when it is not connected
            raise _scheduler_lost(error) from None

    def _collect(self, batch: Batch, future: Future, suspects: deque[Job]) -> Iterator[Outcome]:
        try:
            # If its worker has died since, this waits for another to do the jobs again.
            replies, host, seconds = future.result(_FETCH_SECONDS)
        except (KilledWorker, TimeoutError, asyncio.TimeoutError) as error:
            deaths = getattr(error, "allowed_failures", 0) + 1
            for job in batch:
                job.deaths_alone = 0 if job.deaths_alone is None else job.deaths_alone + deaths
                if job.deaths_alone < _DEATHS_ALONE:
                    suspects.append(job)
                else:
                    yield job, Failed("each worker that was given it died"), None
        except (CancelledError, OSError) as error:
            raise _scheduler_lost(error) from None
        except Exception as error:  # the task itself raises nothing, so it could not be loaded
            raise UsageError(
                f"the cluster cannot run traceglass {__version__}: {error}. "
                f"Run {INSTALL} for the scheduler and for every worker"
            ) from None
        else:
            self._job_seconds = (self._job_seconds + seconds / len(batch)) / 2
            for job, reply in zip(batch, replies, strict=True):
                yield job, pickle.loads(reply), host
        finally:
            future.release()


def _scheduler_lost(error: BaseException) -> UsageError:
    return UsageError(
        f"the scheduler was lost ({type(error).__name__}). What was finished has been kept, so "
        "run the command again"
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs pages about each death and each shutdown; what matters is reported here."""
    loggers = [logging.getLogger(name) for name in ("distributed", "tornado", "asyncio")]
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        for logger in loggers:
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield


def _start_local(stack: ExitStack, workers: int) -> LocalCluster:
    scratch = str(stack.enter_context(temporary_folder()))
    stack.enter_context(dask.config.set(_LOCAL_SETTINGS | {"temporary-directory": scratch}))
    return stack.enter_context(
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            host=_LOOPBACK,
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},  # or it takes port 8787
            memory_limit=0,  # it would watch the worker, and the work is in the worker's child
            silence_logs=logging.CRITICAL + 1,
            preload=[child.__name__],
        )
    )


@contextmanager
def connected(scheduler: str | None, workers: int, patience: float) -> Iterator[Cluster]:
    """To that scheduler, or else to a cluster of `workers` processes that lasts for the block."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        try:
            address = scheduler or _start_local(stack, workers)
            client = Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            if scheduler is None:
                raise UsageError(f"the local cluster did not start: {error}") from None
            raise UsageError(
                f"--scheduler {scheduler}: {error}. Give the address that `dask scheduler` printed"
            ) from None
        stack.callback(client.close)
        yield Cluster(client, patience)
