"""The devices, cores and memory that this process may really use."""

import math
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import psutil

from jaxmlp.nets.processor import multiplies_bfloat16

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
USABLE_SHARE = 0.8  # of free memory; the rest covers estimates that fall short
ASSUMED_DEVICE_BYTES = 4 * 2**30  # for a device that does not report its memory
NVIDIA_DEVICES = Path("/dev/nvidiactl"), Path("/dev/nvidia0")
AMD_DEVICE = Path("/dev/kfd")


class Capacity(NamedTuple):
    """What packs are sized for."""

    platform: str
    workers: int  # packs that run at once
    memory: int  # bytes that one pack may take, if it has its device to itself
    sharers: int  # workers that draw on that same memory
    bfloat16: bool = False  # whether products are quicker in it, and the user allows it


def local_capacity() -> Capacity:
    devices = jax.local_devices()
    if devices[0].platform == "cpu":
        workers = max(usable_cores(), len(devices))
        allowed = jax.config.values["jax_default_matmul_precision"] in (None, "default", "bfloat16")
        return Capacity("cpu", workers, usable_memory(), workers, allowed and multiplies_bfloat16())
    free = min(_free_bytes(device.memory_stats() or {}) for device in devices)
    # A pack's state is also built and checkpointed on the host.
    memory = min(int(USABLE_SHARE * free), usable_memory() // len(devices))
    return Capacity(devices[0].platform, len(devices), memory, 1)


def describe_device() -> dict[str, str]:
    """The kind of device that trains, and the precision of its matrix products."""
    device = jax.local_devices()[0]
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]  # gfx942 on ROCm
    has_tensor_float = major.isdecimal() and int(major) >= 8
    default = "tensorfloat32" if has_tensor_float else "float32"
    chosen = jax.config.values["jax_default_matmul_precision"] if device.platform != "cpu" else None
    precision = {None: default, "default": default, "high": default, "highest": "float32"}
    return {"device": device.device_kind, "matmul_precision": precision.get(chosen, str(chosen))}


def why_on_cpu() -> str | None:
    """A note for a machine whose GPU JAX cannot use, unless the user chose the CPU."""
    chosen = jax.config.values["jax_platforms"] or os.getenv("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if chosen or jax.default_backend() != "cpu":
        return None
    if any(device.exists() for device in NVIDIA_DEVICES) or shutil.which("nvidia-smi"):
        maker, backend = "NVIDIA", "cuda"
        advice = (
            "Install the extra jaxmlp[cuda], which needs driver 580 and compute capability 7.5, "
            "or else jaxmlp[cuda12]."
        )
    elif AMD_DEVICE.exists():
        maker, backend, advice = "AMD", "rocm", "Install JAX's ROCm plugin."
    else:
        return None
    try:
        jax.devices(backend)
    except RuntimeError as error:
        if "failed to initialize" in str(error):
            cause = str(error).rstrip(".")
        else:
            cause = f"JAX has no working {backend} plugin"
        return (
            f"Training on the CPU, though this machine seems to have an {maker} GPU: {cause}. "
            f"{advice} JAX_PLATFORMS=cpu hides this note."
        )
    return None


def usable_cores() -> int:
    """Cores left by the affinity mask and by a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = [cores or 1]
    for folder in _cgroup_folders("cpu"):
        version_1 = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        match _words(folder / "cpu.max") or version_1:
            case [quota, period] if quota.isdecimal():  # no quota is "max" or -1
                allowed.append(math.ceil(int(quota) / int(period)))
    return min(allowed)


def usable_memory() -> int:
    """Bytes of main memory to plan with, within a container's or batch job's limit."""
    free = [psutil.virtual_memory().available]
    for folder in _cgroup_folders("memory"):
        limit = _words(folder / "memory.max") or _words(folder / "memory.limit_in_bytes")
        if limit and limit[0] != "max":
            stat = _words(folder / "memory.stat")
            used = dict(zip(stat[::2], stat[1::2], strict=True))  # the page cache gives way
            free.append(int(limit[0]) - int(used.get("anon", used.get("total_rss", 0))))
    return int(USABLE_SHARE * min(free))


def _free_bytes(stats: dict[str, int]) -> int:
    return stats.get("bytes_limit", ASSUMED_DEVICE_BYTES) - stats.get("bytes_in_use", 0)


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's control groups and their ancestors, any of which may set a limit."""
    for line in _words(MEMBERSHIP):
        _, controllers, group = line.split(":", 2) if line.count(":") > 1 else ("", "other", "")
        if not controllers or controller in controllers.split(","):
            path = Path(group.lstrip("/"))
            # Version 1 mounts cpu,cpuacct under both names, or in some containers under one.
            for mount in {controllers, controllers and controller}:
                yield from (CGROUPS / mount / part for part in (path, *path.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
