from collections.abc import Callable

# Called with what is being done, how much of it is, and how much there is if that is known.
# Calls may come from any thread.
Progress = Callable[[str, int, int | None], None]


def no_progress(task: str, done: int, total: int | None) -> None:
    """For callers that show none."""
