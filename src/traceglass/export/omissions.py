"""What an export left out or changed, in words."""

from collections.abc import Mapping
from dataclasses import dataclass

_WORDS = {
    "rows": "Rows of {} left out",
    "fields": "Rows of {} written as counters, without their other fields",
    "args": "Arguments left out, of spans and instants",
    "untyped_args": "Events whose arguments are one field of JSON, for their many shapes",
    "category": "Categories left out, of spans and instants",
    "location": "Source files and lines left out, of spans and instants",
    "color": "Colours left out, of spans and instants",
    "units": "Units of counters left out",
    "unfinished": "Unfinished spans ended with their parent or the trace",
    "overlapping": "Spans that do not nest, moved to an added track",
    "too_deep": "Spans left out for lying more than 254 deep",
    "derived": "Spans left out because they sum up others",
    "far_parents": "Links to a parent on another track left out",
    "flow_names": "Names of flows left out",
    "flows_off_threads": "Flows left out because an end is not on a thread",
    "cut_flows": "Flows left out because one end is not in the file",
    "backward_flows": "Flows left out because they would run back in time",
    "losses": "Losses written as instants called 'Lost data'",
    "sample_times": "Samples that keep their stacks but not their times",
    "rounded": "Rows whose times were rounded down to whole nanoseconds",
    "unsafe_times": (
        "Rows that Perfetto may drop, since they lie before time 0 or over 100 days after it "
        "(move them with --offset, or export a .pftrace)"
    ),
    "shifted": "Nanoseconds added to all times, which cannot be negative",
    "renumbered": "Processes and threads whose ids clash or do not fit, given new ones",
    "processes": "Processes merged into one",
    "long_text": "Texts cut to 30,000 bytes",
    "folded_names": "Names changed for a semicolon, a control character or a number at their end",
    "metadata": "Entries of metadata left out",
    "diagnostics": "Warnings about the source left out",
    "oversized": "Parts over the size limit, since their events begin in one nanosecond",
}


@dataclass(frozen=True)
class Omission:
    """One kind of thing that the format could not hold as it was."""

    code: str
    count: int
    message: str

    def __str__(self) -> str:
        return f"{self.message}: {self.count:,}"


def in_words(counts: Mapping[str, int]) -> list[Omission]:
    """A code may name a table after a dot, as in `rows.samples`."""
    found = [(*code.partition(".")[::2], code) for code, count in counts.items() if count]
    found.sort(key=lambda each: (list(_WORDS).index(each[0]), each[1]))
    return [
        Omission(code, int(counts[code]), _WORDS[kind].format(table)) for kind, table, code in found
    ]
