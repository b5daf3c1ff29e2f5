"""The devices, cores and memory that this process may really use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
USABLE_SHARE = 0.8  # of free memory; the rest covers estimates that fall short


class Capacity(NamedTuple):
    """What packs are sized for."""

    platform: str
    workers: int  # packs that run at once
    memory: int  # bytes that one pack may take, if it has its device to itself
    sharers: int  # workers that draw on that same memory


def local_capacity() -> Capacity:
    devices = jax.local_devices()
    if devices[0].platform == "cpu":
        workers = max(usable_cores(), len(devices))
        return Capacity("cpu", workers, usable_memory(), workers)
    free = min(
        stats["bytes_limit"] - stats["bytes_in_use"]
        for stats in (d.memory_stats() for d in devices)
    )
    # A pack's state is also built and checkpointed on the host.
    memory = min(int(USABLE_SHARE * free), usable_memory() // len(devices))
    return Capacity(devices[0].platform, len(devices), memory, 1)


def describe_device() -> dict[str, str]:
    """The kind of device that trains, and the precision of its matrix products."""
    device = jax.local_devices()[0]
    has_tensor_float = float(getattr(device, "compute_capability", 0)) >= 8
    default = "tensorfloat32" if has_tensor_float else "float32"
    chosen = jax.config.values["jax_default_matmul_precision"] if device.platform != "cpu" else None
    precision = {None: default, "default": default, "high": default, "highest": "float32"}
    return {"device": device.device_kind, "matmul_precision": precision.get(chosen, str(chosen))}


def usable_cores() -> int:
    """Cores left by the affinity mask and by a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = (_words(folder / "cpu.max") for folder in _cgroup_folders())
    shares = [math.ceil(int(q[0]) / int(q[1])) for q in quotas if q and q[0] != "max"]
    return min([cores or 1, *shares])


def usable_memory() -> int:
    """Bytes of main memory to plan with, within a container's or batch job's limit."""
    free = [psutil.virtual_memory().available]
    for folder in _cgroup_folders():
        limit = _words(folder / "memory.max") or _words(folder / "memory.limit_in_bytes")
        if limit and limit[0] != "max":
            stat = _words(folder / "memory.stat")
            used = dict(zip(stat[::2], stat[1::2], strict=True))  # the page cache gives way
            free.append(int(limit[0]) - int(used.get("anon", used.get("total_rss", 0))))
    return int(USABLE_SHARE * min(free))


def _cgroup_folders() -> Iterator[Path]:
    """This process's control groups and their ancestors, any of which may set a limit."""
    for line in _words(MEMBERSHIP):
        _, controllers, group = line.split(":", 2) if line.count(":") > 1 else ("", "other", "")
        if controllers in ("", "memory"):
            path = Path(group.lstrip("/"))
            yield from (CGROUPS / controllers / part for part in (path, *path.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
