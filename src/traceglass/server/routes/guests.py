"""Which host thread runs each CPU of a guest. Only the viewer calls this."""

import re

from traceglass.model.tables import METADATA, TRACK_ID_STEP
from traceglass.server.calls import Call, route
from traceglass.server.routes.events import catalog
from traceglass.store.timeline import Timeline

_Thread = tuple[int, int]  # its source and its id
_Cpu = tuple[int, int]  # its source and its number


def _recorded(timeline: Timeline) -> dict[_Cpu, _Thread]:
    """As trace-cmd notes it in the files of a host and its guests that are recorded together."""
    notes = [dict(timeline.files.small_table(s.segments[-1], METADATA)) for s in timeline.sources]
    guests = {f"guest {own['trace id']}": i for i, own in enumerate(notes) if "trace id" in own}
    return {
        (guests[key], int(cpu)): (host, int(tid))
        for host, own in enumerate(notes)
        for key in own.keys() & guests.keys()
        for cpu, tid in re.findall(r"(\d{1,10}):(\d{1,10})", str(own[key]))
    }


def _entering(call: Call) -> dict[_Thread, int | None]:
    """The threads that enter a guest, each with the CPU that it says it runs."""
    if "kernel_events" not in catalog(call).tables:
        return {}
    rows = call.timeline.database.rows(f"""
        SELECT track_id // {TRACK_ID_STEP}, pid, info FROM kernel_events WHERE id IN (
            SELECT min(id) FROM kernel_events WHERE name = 'kvm_entry'
            GROUP BY track_id // {TRACK_ID_STEP}, pid)""")
    return {
        (source, tid): int(said[1])
        if (said := re.search(r"vcpu(?:_id)?[ =](\d{1,9})", info or ""))
        else None
        for source, tid, info in rows
    }


def _guests(call: Call) -> object:
    """For each CPU that may be a guest's, the tracks of the threads that may run it."""
    tracks = call.timeline.tracks
    tasks = {(t.source_id, t.tid): t for t in tracks if t.kind == "task"}
    recorded = _recorded(call.timeline)
    numbers = {each: cpu for each, cpu in _entering(call).items() if each in tasks}
    for thread, cpu in numbers.items():
        # On Arm the event has no number, but QEMU names the thread after it.
        if cpu is None and (named := re.search(r"CPU (\d{1,9})/KVM", tasks[thread].name or "")):
            numbers[thread] = int(named[1])
    placed = {source for source, _ in [*recorded, *recorded.values(), *numbers]}
    free = {thread: cpu for thread, cpu in numbers.items() if thread not in recorded.values()}

    def threads_of(source: int, cpu: int) -> list[_Thread]:
        if (source, cpu) in recorded:
            return [recorded[source, cpu]]
        if source in placed:
            return []
        numbered = [thread for thread, number in free.items() if number == cpu]
        return sorted(numbered or (thread for thread, number in free.items() if number is None))

    found = {
        track.id: [tasks[t].id for t in threads_of(track.source_id, track.cpu) if t in tasks]
        for track in tracks
        if track.kind == "cpu" and track.cpu is not None
    }
    return [{"cpu": cpu, "threads": threads} for cpu, threads in found.items() if threads]


ROUTES = [route("POST", "guests", _guests)]
