import os
from pathlib import Path


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expands `~`. Unlike Path.expanduser, it leaves an unknown user's name as it is."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111
