"""The loops of a run, from the jumps that it took.

Compilers also jump backwards to share code, so a loop is a cycle in the graph of what ran.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from traceglass.formats.riscv.diagnoses.run import Run, Site

_LEAST_SHARE = 0.005  # of the work, for a function's loops to be sought
_MAX_NESTING = 16
_MAX_POLLING_INSTRUCTIONS = 10
_LEAST_POLLS = 8

_Graph = Mapping[int, Mapping[int, int]]  # how often control went from one PC to another


@dataclass(frozen=True)
class Loop:
    header: Site
    body: list[Site]
    """Without its inner loops and the functions that it calls."""
    iterations: int
    entries: int
    is_innermost: bool

    @property
    def work(self) -> int:
        return sum(site.cycles - site.sleep for site in self.body)

    def has_exit(self, transfer: str) -> bool:
        return any(exit["transfer"] == transfer for site in self.body for exit in site.exits)

    @property
    def is_polling(self) -> bool:
        """It only reads the same addresses over and over, and decides on nothing else."""
        loads = [site for site in self.body if site.kind in ("load", "atomic")]
        kinds = Counter(site.kind for site in self.body)
        return (
            bool(loads)
            and all(site.has_one_address for site in loads)
            and self.is_innermost
            and len(self.body) <= _MAX_POLLING_INSTRUCTIONS
            and kinds["arithmetic"] <= len(loads)
            and set(kinds) <= {"load", "atomic", "arithmetic", "branch", "jump"}
            and not (self.has_exit("call") or self.has_exit("hardware_loop"))
            and self.iterations >= _LEAST_POLLS * self.entries
        )


def _graph(sites: Mapping[int, Site]) -> _Graph:
    """A call or a trap counts as a step to the instruction after it."""
    graph: dict[int, Counter[int]] = {pc: Counter() for pc in sites}
    for pc, site in sites.items():
        for exit in site.exits:
            target = exit["next_pc"]
            if exit["transfer"] == "call" or (exit["transfer"] == "trap" and site.kind == "system"):
                target = pc + 2 if pc + 2 in sites else pc + 4
            elif exit["transfer"] not in ("next", "branch", "jump", "hardware_loop"):
                continue
            if target in sites:
                graph[pc][target] += exit["n"]
    return graph


def _cycles(graph: _Graph, nodes: set[int]) -> Iterator[set[int]]:
    """The strongly connected components that hold a cycle, by Kosaraju's two passes."""
    finished, unseen = [], set(nodes)
    for root in sorted(nodes):
        path = [(root, iter(graph[root]))] if root in unseen else []
        unseen.discard(root)
        while path:
            if (step := next((pc for pc in path[-1][1] if pc in unseen), None)) is None:
                finished.append(path.pop()[0])
            else:
                unseen.remove(step)
                path.append((step, iter(graph[step])))
    before = defaultdict(list)
    for pc in nodes:
        for target in graph[pc]:
            before[target].append(pc)
    unplaced = set(nodes)
    for root in reversed(finished):
        component = [root] if root in unplaced else []
        unplaced.discard(root)
        for pc in component:
            component += (found := [each for each in before[pc] if each in unplaced])
            unplaced.difference_update(found)
        if len(component) > 1 or (component and root in graph[root]):
            yield set(component)


def _loops(sites: Mapping[int, Site], graph: _Graph, nodes: set[int], depth: int) -> Iterator[Loop]:
    for component in _cycles(graph, nodes):
        from_inside: Counter[int] = Counter()
        for pc in component:
            from_inside.update(graph[pc])
        entries = {pc: sites[pc].n - from_inside[pc] for pc in sorted(component)}
        header = max(entries, key=entries.__getitem__)
        rest = component - {header}
        inner = list(_loops(sites, graph, rest, depth + 1)) if depth < _MAX_NESTING else []
        own = component - {site.pc for loop in inner for site in loop.body}
        body = [sites[pc] for pc in sorted(own)]
        yield Loop(sites[header], body, sites[header].n, max(entries[header], 1), not inner)
        yield from inner


def find_loops(run: Run) -> list[Loop]:
    """The costliest first."""
    functions: dict[str, dict[int, Site]] = defaultdict(dict)
    for site in run.sites:
        functions[site.function][site.pc] = site
    loops = [
        loop
        for sites in functions.values()
        if sum(site.cycles for site in sites.values()) >= _LEAST_SHARE * run.work
        for loop in _loops(sites, _graph(sites), set(sites), 0)
    ]
    return sorted(loops, key=lambda loop: -loop.work)
