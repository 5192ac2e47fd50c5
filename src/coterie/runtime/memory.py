"""How much more memory this process may take, and giving back what it has freed."""

import ctypes
import re
import sys
from collections.abc import Iterator
from pathlib import Path

_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The files with a control group's limit and usage, by the controller's name. Version 2 has no name.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def free_memory() -> int:
    """Return the bytes that can be allocated without swapping, or passing a limit of the process.

    The limits are those of `ulimit -v` and `-d`, and of the container or batch job.
    """
    import psutil

    rooms = [psutil.virtual_memory().available]
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - taken)
        rooms += _cgroup_rooms()
    return max(int(min(rooms)), 0)


def _cgroup_rooms() -> Iterator[int]:
    """Yield the room under the limit of this process's control group, and of each above it."""
    for controller, path in re.findall(r"^\d+:(memory|):/(.*)$", _text(_OWN_CGROUPS), re.MULTILINE):
        for group in (Path(path), *Path(path).parents):
            folder = _CGROUP_ROOT / controller / group
            limit, usage = (_text(folder / name).strip() for name in _CGROUP_FILES[controller])
            if limit.isdigit() and usage.isdigit():
                # The usage includes cached files, which the kernel drops when memory is needed.
                cache = rf"^{'total_' if controller else ''}(?:in)?active_file (\d+)$"
                cached = re.findall(cache, _text(folder / "memory.stat"), re.MULTILINE)
                yield int(limit) - int(usage) + sum(map(int, cached))


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def release_free_memory() -> None:
    """Give freed memory back to the system, where the C library would otherwise keep it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
