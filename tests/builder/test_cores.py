"""A container's CPU quota, in the files that Linux shows it in."""

import os

import pytest

from foretype_builder.workers import usable_cores

VERSION_1 = "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n"


def version_1(quota):
    return {"cpu,cpuacct/cpu.cfs_quota_us": quota, "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {}, 64),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 64),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "9000000 100000\n"}, 64),
        ("0::/pods/a\n", {"pods/cpu.max": "200000 100000\n", "pods/a/cpu.max": "max 100000\n"}, 2),
        (VERSION_1, version_1("400000\n"), 4),
        (VERSION_1, version_1("-1\n"), 64),
    ],
)
def test_quotas(tmp_path, monkeypatch, groups, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == expected
