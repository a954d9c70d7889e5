"""The formats that a timeline can be written in, and what each of them can hold."""

from dataclasses import dataclass
from pathlib import Path

from traceglass.model.errors import UsageError


@dataclass(frozen=True)
class Target:
    name: str
    """What `--to` takes."""
    title: str
    suffixes: tuple[str, ...]
    holds: frozenset[str] = frozenset()
    """Kinds of rows, and the details that omissions.py has a sentence for."""
    largest_id: int = 2**63
    """Of a process or a thread."""

    @property
    def is_tabular(self) -> bool:
        return not self.holds


def _holds(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TIMELINE = "span instant counter loss args unfinished"
TARGETS = {
    each.name: each
    for each in (
        Target(
            "chrome-json",
            "Chrome JSON",
            (".json",),
            _holds(f"{_TIMELINE} sample flows flow_names category metadata negative_times"),
        ),
        Target(
            "perfetto",
            "Perfetto",
            (".pftrace", ".perfetto-trace"),
            _holds(f"{_TIMELINE} sample flows flows_off_threads category location units"),
            largest_id=2**31 - 1,
        ),
        Target(
            "ctf",
            "CTF",
            (".ctf",),
            _holds(
                f"{_TIMELINE} sample record flows flow_names flows_off_threads category location "
                "color metadata"
            ),
        ),
        # Its writer counts the arguments that it leaves out, since it can hold those of values.
        Target(
            "easy_profiler",
            "easy_profiler",
            (".prof",),
            _holds("span instant counter loss context_switch args location color"),
        ),
        Target("folded", "Folded stacks", (".folded", ".collapsed"), _holds("span sample")),
        Target(
            "speedscope",
            "speedscope",
            (".speedscope.json", ".speedscope"),
            _holds("span sample location"),
        ),
        Target("parquet", "Parquet", (".parquet",)),
        Target("csv", "CSV", (".csv",)),
    )
}
_OTHER_NAMES = {"json": "chrome-json", "chrome": "chrome-json", "pftrace": "perfetto"}
_OTHER_NAMES |= {"prof": "easy_profiler", "easy-profiler": "easy_profiler"}


def is_gzipped(path: Path) -> bool:
    return path.name.lower().endswith(".gz")


def is_folder(target: Target, path: Path) -> bool:
    """Whether the output is a folder of files."""
    return target.name == "ctf" or (target.is_tabular and _by_suffix(path) is not target)


def _by_suffix(path: Path) -> Target | None:
    name = path.name.lower().removesuffix(".gz")
    fitting = {s: each for each in TARGETS.values() for s in each.suffixes if name.endswith(s)}
    return fitting[max(fitting, key=len)] if fitting else None


def target_named(name: str) -> Target:
    if target := TARGETS.get(_OTHER_NAMES.get(name.lower(), name.lower())):
        return target
    raise UsageError(f"there is no export format {name!r}. They are {', '.join(TARGETS)}")


def choose_target(path: Path, to: str | None) -> Target:
    target = _by_suffix(path) if to is None else target_named(to)
    if target is None:
        suffixes = ", ".join(each.suffixes[0] for each in TARGETS.values())
        raise UsageError(
            f"{path}: its name does not tell the format. End it in one of {suffixes}, or give --to"
        )
    if is_gzipped(path) and (
        target.name in ("easy_profiler", "parquet") or is_folder(target, path)
    ):
        raise UsageError(f"{path}: readers of {target.title} take no gzip. Leave out the .gz")
    return target
