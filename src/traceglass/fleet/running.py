"""One question put to every trace: the journal answers what it can, and a cluster the rest."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from traceglass.fleet import finding, questions
from traceglass.fleet.answers import Answer, Journal
from traceglass.fleet.child import Failed, pack
from traceglass.fleet.finding import FleetTrace, Listing
from traceglass.formats._registry import format_named
from traceglass.model.diagnostics import SEVERITIES_WORST_FIRST
from traceglass.model.errors import InputError, UsageError
from traceglass.model.progress import Progress, no_progress
from traceglass.store import cache
from traceglass.store.session import OpenOptions, usable_cores

if TYPE_CHECKING:
    from traceglass.fleet.cluster import Cluster, Job


@dataclass(frozen=True, kw_only=True)
class Settings:
    scheduler: str | None = None
    workers: int | None = None
    timeout: float | None = None
    patience: float = 60
    fresh: bool = False


class Run:
    """It holds a cluster, once one is needed, until it is closed."""

    def __init__(
        self,
        patterns: Sequence[str],
        options: OpenOptions,
        settings: Settings,
        progress: Progress = no_progress,
    ) -> None:
        if settings.scheduler and settings.workers:
            raise UsageError("--workers is for a local cluster, and --scheduler names another")
        options.selection.validate()
        if options.input_format:
            format_named(options.input_format)
        elf = options.reader.elf and options.reader.elf.absolute()
        self._options = replace(
            options, threads=options.threads or 1, reader=replace(options.reader, elf=elf)
        )
        self._patterns = patterns
        self._settings = settings
        self._progress = progress
        self._id = secrets.token_hex(8)
        self._journal = Journal()
        self._resources = ExitStack()
        self._left_to_do = 1
        self.answered = 0
        self.reused = 0
        """How many of those an earlier run had finished."""
        self.failures: dict[str, str] = {}
        """The cause, by trace."""
        self._damage: dict[str, dict[str, Any]] = {}

    def close(self) -> None:
        self._resources.close()
        self._journal.trim()

    @cached_property
    def _cluster(self) -> Cluster:
        from traceglass.fleet.cluster import connected

        settings = self._settings
        workers = settings.workers or max(usable_cores() // (self._options.threads or 1), 1)
        return self._resources.enter_context(
            connected(settings.scheduler, min(workers, self._left_to_do), settings.patience)
        )

    @cached_property
    def _has_several_hosts(self) -> bool:
        return bool(self._settings.scheduler) and len(self._cluster.threads_by_host()) > 1

    @cached_property
    def traces(self) -> list[FleetTrace]:
        urls = [each for each in self._patterns if finding.is_url(each)]
        paths = [each for each in self._patterns if not finding.is_url(each)]
        if self._settings.scheduler:
            on_disks, remote = self._find_on_workers(paths, urls)
        else:
            on_disks = {"": finding.find_files(paths, str(Path.cwd()))} if paths else {}
            remote = [finding.find_remote(url, self._id) for url in urls]
        found = finding.on_hosts({host: each.traces for host, each in on_disks.items()})
        found += (trace for each in remote for trace in each.traces)
        matched = {pattern for each in (*on_disks.values(), *remote) for pattern in each.matched}
        if not found:
            given = " or ".join(map(finding.without_secrets, self._patterns[:3]))
            place = " on any worker" if self._settings.scheduler else ""
            raise InputError(f"{given}: nothing matches{place}. Check the path")
        for pattern in set(self._patterns) - matched:
            self.failures[finding.without_secrets(pattern)] = "nothing matches. Check the path"
        return list({trace.label: trace for trace in found}.values())

    def _find_on_workers(
        self, paths: list[str], urls: list[str]
    ) -> tuple[dict[str, Listing], list[Listing]]:
        from traceglass.fleet.cluster import Job

        jobs = [Job(None, pack(finding.find_remote, url, self._id)) for url in urls]
        if paths:
            request = pack(finding.find_files, paths, str(Path.cwd()))
            jobs += [Job(host, request, (host,)) for host in self._cluster.hosts()]
        remote, listings = [], {}
        for job, result, _ in self._cluster.run(jobs):
            if isinstance(result, Failed) and job.subject is None:
                raise InputError(result.cause)
            if isinstance(result, Failed):
                self.failures[f"{job.subject}:{paths[0]}"] = f"it was not listed: {result.cause}"
            if job.subject is None:
                remote.append(result)
            else:
                listings[job.subject] = Listing([], []) if isinstance(result, Failed) else result
        return listings, remote

    def answers(self, question: questions.Question) -> Iterator[tuple[str, Answer]]:
        """Each trace's label and answer, in no order. The others go to `failures`."""
        options = self._options
        reading = cache.reading_key(options.input_format, options.reader)
        # What an import leaves is on the workers, and only they can tell that it is still there.
        is_kept = not isinstance(question, questions.Import)
        keys = {
            trace: cache.digest((trace.version, question, options.selection, reading))
            for trace in self.traces
            if trace.version and is_kept
        }
        left = []
        for trace in self.traces:
            is_reusable = trace in keys and not self._settings.fresh
            if kept := is_reusable and self._journal.read(keys[trace]):
                yield self._note(trace, kept, was_done=True)
            else:
                left.append(trace)
        self._left_to_do = len(left)
        left.sort(key=lambda trace: -trace.size)  # so that no large one is left for last
        jobs = (self._job(question, trace) for trace in left)
        for job, result, host in self._cluster.run(jobs) if left else ():
            trace = job.subject
            if isinstance(result, Failed):
                self.failures[trace.label] = result.cause
                continue
            answer = Answer.decode(result)
            if trace in keys and answer.facts["is_final"]:
                self._journal.write(keys[trace], result)
            if self._has_several_hosts and host != job.liked_host:
                self._journal.write(_host_key(trace), Answer({"host": host}).encode())
            yield self._note(trace, answer, was_done=answer.facts.get("was_done", False))

    def _job(self, question: questions.Question, trace: FleetTrace) -> Job:
        from traceglass.fleet.cluster import Job

        request = pack(questions.answer, question, trace, self._options, self._id)
        last = self._journal.read(_host_key(trace)) if self._has_several_hosts else None
        liked_host = last.facts["host"] if last else None  # its cache has the import
        return Job(trace, request, trace.hosts, liked_host, self._settings.timeout)

    def _note(self, trace: FleetTrace, answer: Answer, *, was_done: bool) -> tuple[str, Answer]:
        self.answered += 1
        self.reused += was_done
        for each in answer.facts["diagnostics"]:
            kind = self._damage.setdefault(each["code"], {"count": 0, "said": {}})
            kind["count"] += each["count"]
            kind["said"][trace.label] = each["severity"], each["message"]
        self._progress("Traces", self.answered + len(self.failures), len(self.traces))
        return trace.label, answer

    def report(self) -> dict[str, Any]:
        """What every result says of the run."""
        damage = []
        for code, kind in sorted(self._damage.items()):
            severity, message = kind["said"][min(kind["said"])]
            facts = {"code": code, "severity": severity, "count": kind["count"], "message": message}
            damage.append(facts | {"traces": sorted(kind["said"])})
        damage.sort(key=lambda each: SEVERITIES_WORST_FIRST.index(each["severity"]))
        return {
            "traces": self.answered,
            "reused": self.reused,
            "failed": [{"trace": t, "error": cause} for t, cause in sorted(self.failures.items())],
            "diagnostics": damage,
        }


def _host_key(trace: FleetTrace) -> str:
    return cache.digest(("host", trace.label, trace.version))
