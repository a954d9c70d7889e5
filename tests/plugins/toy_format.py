"""A format from another distribution, written against the public API alone.

After the line `toy`, each line is `TIME THREAD begin NAME`, `TIME THREAD end`,
`TIME THREAD span NAME LENGTH` or `TIME THREAD level NAME DEPTH`. Times are picoseconds. The log is
growing until it ends in `done`.
"""

from fractions import Fraction

from traceglass.formats import Column, Format


class Log:
    def __init__(self, source, builder):
        self.path, self.builder, self.lines_read = source.plain_path(), builder, 1
        builder.set_clock("simulation", tick=Fraction(1, 1000))
        builder.set_metadata("simulator", "toy")
        builder.declare_table(
            "levels", [Column("queue", "text"), Column("depth", "int64", plotted=True)]
        )

    def poll(self):
        lines = self.path.read_text().split("\n")[:-1]
        for number, line in enumerate(lines[self.lines_read :], self.lines_read + 1):
            try:
                if line != "done":
                    self.add(*line.split())
            except (TypeError, ValueError):
                self.builder.report(
                    "bad_line", "warning", "A line was skipped", place=f"at line {number}"
                )
        self.lines_read = len(lines)
        return lines[-1] != "done"

    def add(self, time, thread, action, name="", amount=0):
        builder, ts = self.builder, int(time)
        track = builder.thread(1, int(thread))
        if action == "begin":
            builder.add_begins(track, ts, builder.site(name))
        elif action == "end":
            builder.add_ends(track, ts)
        elif action == "span":
            builder.add_spans(track, ts, int(amount), builder.site(name, file="toy.c", line=3))
        else:
            builder.add_rows("levels", track, ts, {"queue": [name], "depth": [int(amount)]})

    def finish(self):
        pass


FORMAT = Format(
    name="toy",
    description="A toy simulator's log",
    detect=lambda source: source.head.startswith(b"toy\n"),
    read=lambda source, builder: Log(source, builder).poll(),
    follow=lambda source, builder: (
        None if source.plain_path().read_text().endswith("done\n") else Log(source, builder)
    ),
    views="CREATE VIEW toy_deepest AS SELECT queue, max(depth) FROM levels GROUP BY queue",
)
