"""Plots for the game of `traceglass demo chrome`.

traceglass view game.json --plugin examples/plots/game.py
"""

from traceglass.plots import Box, EventPlot, Events, Hit, IntervalPlot, Label, MaxPlot, Shape

triangles = MaxPlot("Triangles", "Draw", "triangles", on="task")

slow_frames = EventPlot("Slow frames", Events("Frame", "dur > 16_667_000"), color="red")

crowded = EventPlot(
    "Crowded physics",
    Events("Physics", lambda bodies, dur: (bodies > 600) & (dur > 4_500_000)),
    on="task",
    color="purple",
)


def lag_box(hit: Hit) -> list[Shape]:
    milliseconds = hit.value / 1e6
    color = "red" if milliseconds > 25 else "teal"
    return [Box(color=color), Label(f"{milliseconds:.1f} ms", color=color)]


input_lag = IntervalPlot(
    "Input to submit",
    Events("Input"),
    Events("Record commands", at="ts + dur"),
    key="row_number() OVER (ORDER BY ts)",  # the first with the first, and so on
    shape=lag_box,
)
