from collections.abc import Callable

# A signal that lands on another thread does not wake the main one, so no wait of that is longer.
SIGNAL_CHECK_SECONDS = 0.1

# Called with what is being done, how much of it is, and how much there is if that is known.
# Calls may come from any thread.
Progress = Callable[[str, int, int | None], None]


def no_progress(task: str, done: int, total: int | None) -> None:
    """For callers that show none."""
