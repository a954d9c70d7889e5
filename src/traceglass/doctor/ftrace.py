"""What `record --ftrace` needs. Reading kernel traces needs nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from traceglass.doctor import Check


def _read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def trace_cmd() -> Check:
    if found := shutil.which("trace-cmd"):
        return Check("trace-cmd", True, found)
    detail = "not on the PATH; record --ftrace needs it"
    return Check("trace-cmd", False, detail, "Install it, as with apt install trace-cmd.")


def kernel_tracing() -> Check:
    def refused(detail: str, advice: str) -> Check:
        return Check("kernel tracing", False, detail, advice)

    mounts = (line.split() for line in _read("/proc/mounts").splitlines())
    folders = [fields[1] for fields in mounts if fields[2:3] == ["tracefs"]]
    if "[confidentiality]" in _read("/sys/kernel/security/lockdown"):
        return refused("the kernel is locked down", "Boot without lockdown=confidentiality.")
    for folder in folders:
        if os.access(f"{folder}/tracing_on", os.W_OK):
            return Check("kernel tracing", True, f"{folder} can be written")
    if folders:
        advice = "Run as root, or give your group access: mount -o remount,gid=GROUP,mode=770"
        return refused(f"this user may not write to {folders[0]}", f"{advice} {folders[0]}")
    if "tracefs" not in _read("/proc/filesystems").split():
        return refused(
            "this kernel offers no tracefs, as in many sandboxes",
            "Record on a kernel with CONFIG_FTRACE. Its trace.dat can be read anywhere.",
        )
    return refused(
        "tracefs is not mounted",
        "As root: mount -t tracefs nodev /sys/kernel/tracing. In a container, record on the host.",
    )


def checks() -> Iterator[Check]:
    yield trace_cmd()
    yield kernel_tracing()
