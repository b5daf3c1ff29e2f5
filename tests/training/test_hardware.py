import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import jax
import pytest

from jaxmlp.training import hardware


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Puts this process on a 64-core host, in control groups with the given files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(hardware, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(hardware, "CGROUPS", tmp_path)

    def join(membership, folder, files):
        (tmp_path / "membership").write_text(membership)
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / folder / name).write_text(f"{content}\n")

    return join


@pytest.mark.parametrize("folder", ["cpu", "cpu,cpuacct", "cpu,cpuacct/docker"])
@pytest.mark.parametrize(("quota", "cores"), [(200_000, 2), (150_000, 2), (-1, 64)])
def test_a_version_1_quota_limits_the_cores(groups, folder, quota, cores):
    files = {"cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 100_000}
    groups("5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n", folder, files)
    assert hardware.usable_cores() == cores


@pytest.mark.parametrize(("quota", "cores"), [(50_000, 1), ("max", 64)])
def test_a_version_2_quota_limits_the_cores(groups, quota, cores):
    groups("0::/jobs/7", "jobs", {"cpu.max": f"{quota} 100000"})
    assert hardware.usable_cores() == cores


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "stat"),
    [
        ("0::/jobs/7", "jobs", "memory.max", "anon"),
        ("4:memory:/jobs/7", "memory/jobs", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_an_enclosing_control_group_limits_memory(groups, membership, folder, limit, stat):
    groups(membership, folder, {limit: 3000, "memory.stat": f"{stat} 1000\nfile 1500"})
    assert hardware.usable_memory() == 1600


def pretend_gpu(monkeypatch, **fields):
    device = SimpleNamespace(platform="gpu", device_kind="card", **fields)
    monkeypatch.setattr(jax, "local_devices", lambda: [device])


@pytest.mark.parametrize(
    ("stats", "free"),
    [({"bytes_limit": 3000, "bytes_in_use": 1000}, 2000), (None, hardware.ASSUMED_DEVICE_BYTES)],
)
def test_packs_are_sized_whether_or_not_a_gpu_reports_its_memory(monkeypatch, stats, free):
    pretend_gpu(monkeypatch, memory_stats=lambda: stats)
    monkeypatch.setattr(hardware, "usable_memory", lambda: 2**40)
    assert hardware.local_capacity().memory == int(0.8 * free)


@pytest.mark.parametrize(
    ("capability", "precision"),
    [
        ("gfx942", "float32"),
        ("7.5", "float32"),
        ("8.0", "tensorfloat32"),
        ("12.0", "tensorfloat32"),
    ],
)
def test_the_precision_follows_the_card(monkeypatch, capability, precision):
    pretend_gpu(monkeypatch, compute_capability=capability)
    with jax.default_matmul_precision("default"):
        assert hardware.describe_device()["matmul_precision"] == precision


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("Unknown backend cuda", "no working cuda plugin"),
        ("Backend 'cuda' failed to initialize: the driver is too old", "the driver is too old"),
    ],
)
def test_an_unusable_gpu_is_explained_unless_the_cpu_was_chosen(
    monkeypatch, tmp_path, error, cause
):
    def devices(backend):
        raise RuntimeError(error)

    settings = {"jax_platforms": None}
    config = SimpleNamespace(values=settings)
    fake = SimpleNamespace(config=config, default_backend=lambda: "cpu", devices=devices)
    monkeypatch.setattr(hardware, "jax", fake)
    monkeypatch.setattr(hardware, "NVIDIA_DEVICES", [tmp_path / "nvidia0"])
    monkeypatch.setattr(hardware, "AMD_DEVICE", tmp_path / "kfd")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert hardware.why_on_cpu() is None
    (tmp_path / "nvidia0").touch()
    assert cause in hardware.why_on_cpu()
    settings["jax_platforms"] = "cpu"
    assert hardware.why_on_cpu() is None


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("cards", "extra"),
    [
        ("580.65.06, 7.5", ",cuda"),
        ("590.44, 12.0", ",cuda"),
        ("570.86.15, 9.0", ",cuda12"),
        ("580.65.06, 8.6\n580.65.06, 6.1", ",cuda12"),
        ("470.256.02, 7.5", ""),
        ("NVIDIA-SMI has failed", ""),
    ],
)
def test_make_installs_the_cuda_that_the_driver_and_cards_support(tmp_path, cards, extra):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{cards}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    planned = subprocess.check_output(
        ["make", "--dry-run", "--always-make", "install"],
        cwd=Path(__file__).parents[2],
        env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        text=True,
    )
    assert f"'.[test,lint{extra}]'" in planned
