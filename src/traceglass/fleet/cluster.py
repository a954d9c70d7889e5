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
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.comm import get_address_host

from traceglass import __version__
from traceglass.fleet import INSTALL, child
from traceglass.fleet.child import Failed
from traceglass.model.errors import UsageError
from traceglass.store.staging import temporary_folder

_POLL_SECONDS = 0.01
_CENSUS_SECONDS = 1
_FETCH_SECONDS = 60
_JOBS_PER_THREAD = 3  # enough that no worker waits for the client
_DEATHS_ALONE = 2
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS = {
    # Dask serves HTTP even without a dashboard, so it gets nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 0,  # `Cluster.run` tries again, with more care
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


Outcome = tuple[Job, Any, str | None]
"""A job, what it gave or a `Failed`, and the host that ran it."""


class Cluster:
    def __init__(self, client: Client, patience: float) -> None:
        self._client = client
        self._patience = patience
        self.address: str = client.scheduler.address

    def _threads_by_host(self) -> Counter[str]:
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
        if not self._threads_by_host():
            for _, result, _ in self.run([Job(None, child.pack(int))]):
                if isinstance(result, Failed):
                    raise UsageError(f"the cluster cannot work: {result.cause}")
        return sorted(self._threads_by_host())

    def run(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        """Gives each job once, as it ends. No result is left on a worker, where it could be lost.

        Dask blames a death on every task that the worker held. So those run again at the end, one
        at a time, and only one that still kills its worker fails.
        """
        suspects: deque[Job] = deque()
        yield from self._run(jobs, suspects)
        while suspects:
            yield from self._run([suspects.popleft()], suspects)

    def _run(self, jobs: Iterable[Job], suspects: deque[Job]) -> Iterator[Outcome]:
        waiting: dict[tuple[str, ...], deque[Job]] = {}
        for job in jobs:
            waiting.setdefault(job.hosts, deque()).append(job)
        running: dict[tuple[str, ...], dict[Job, Future]] = {hosts: {} for hosts in waiting}
        last_staffed = dict.fromkeys(waiting, time.monotonic())
        threads: Counter[str] = Counter()
        next_census = 0.0
        while any(waiting.values()) or any(running.values()):
            if (now := time.monotonic()) >= next_census:
                threads, next_census = self._threads_by_host(), now + _CENSUS_SECONDS
            for hosts, queue in waiting.items():
                futures = running[hosts]
                staff = sum(threads[host] for host in hosts or threads)
                if staff:
                    last_staffed[hosts] = now
                elif now - last_staffed[hosts] > self._patience:
                    place = f" on {' or '.join(hosts)}" if hosts else ""
                    cause = f"there was no worker{place} for {self._patience:g} s (--wait)"
                    yield from ((job, Failed(cause), None) for job in (*futures, *queue))
                    futures.clear()
                    queue.clear()
                while queue and len(futures) < _JOBS_PER_THREAD * max(staff, 1):
                    job = queue.popleft()
                    futures[job] = self._submit(job, threads)
                for job in [job for job, future in futures.items() if future.done()]:
                    yield from self._collect(job, futures.pop(job), suspects)
            time.sleep(_POLL_SECONDS)

    def _submit(self, job: Job, threads: Counter[str]) -> Future:
        liked = [job.liked_host] if job.liked_host in threads and len(threads) > 1 else None
        try:
            return self._client.submit(
                child.call,
                *(job.request, __version__, job.timeout),
                key=f"traceglass-{secrets.token_hex(16)}",
                workers=list(job.hosts) or liked,
                allow_other_workers=bool(liked and not job.hosts),
            )
        except Exception as error:  # Dask raises the base class when it is not connected
            raise _scheduler_lost(error) from None

    def _collect(self, job: Job, future: Future, suspects: deque[Job]) -> Iterator[Outcome]:
        try:
            # If its worker has died since, this waits for another to do the job again.
            reply, host = future.result(_FETCH_SECONDS)
        except (KilledWorker, TimeoutError, asyncio.TimeoutError) as error:
            deaths = getattr(error, "allowed_failures", 0) + 1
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
