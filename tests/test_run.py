"""run.py checks the platform first, and avoids CUDA where there is no card."""

import os
import platform
import sys
import zipfile

import pytest

import run

LINUX = {
    "python_version": "3.12.1",
    "python_compiler": "GCC 12",
    "system": "Linux",
    "machine": "x86_64",
    "libc_ver": ("glibc", "2.36"),
}
MAC = LINUX | {"system": "Darwin", "machine": "arm64", "mac_ver": ("14.0",)}
WINDOWS = LINUX | {"system": "Windows", "machine": "ARM64", "python_compiler": "MSC (AMD64)"}
# Stands in for uv and the site that it fetches from, by installing the wheel in CPU_WHEELS.
UV = """
import os, subprocess, sys
assert sys.argv[-3:-1] == ["--torch-backend", "cpu"]
pip = [sys.executable, "-m", "pip", "install", "--no-deps", "-f", os.environ["CPU_WHEELS"]]
sys.exit(subprocess.call([*pip, sys.argv[-1] + "+cpu"]))
"""


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        (LINUX, None),
        (MAC, None),
        (WINDOWS, None),
        (LINUX | {"python_version": "3.14.0rc1", "machine": "aarch64"}, None),
        (LINUX | {"python_version": "3.15.0"}, "3.11 to 3.14, and this is 3.15.0"),
        (LINUX | {"python_version": "3.9.6"}, "this is 3.9.6"),
        (LINUX | {"libc_ver": ("glibc", "2.17")}, "glibc 2.28"),
        (LINUX | {"libc_ver": ("", "")}, "glibc 2.28"),
        (MAC | {"machine": "x86_64"}, "Intel Macs"),
        (MAC | {"mac_ver": ("13.6.1",)}, "macOS 14 or later, and this is 13.6.1"),
        (WINDOWS | {"python_compiler": "MSC (ARM64)"}, "x64 Python"),
    ],
)
def test_a_platform_without_wheels_is_named_before_any_install(monkeypatch, facts, said):
    called = []
    for name, value in facts.items():
        monkeypatch.setattr(platform, name, lambda value=value: value)
    monkeypatch.setattr(run, "install", called.append)
    monkeypatch.setattr(run, "call", lambda *command: None)
    if said:
        with pytest.raises(SystemExit, match=said):
            run.main([])
    else:
        run.main([])
    assert called == ([] if said else ["requirements.txt"])


def wheel(folder, name, version, needs="", code=""):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        archive.writestr(f"{info}/METADATA", about + (needs and f"Requires-Dist: {needs}\n"))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
        archive.writestr(f"{name}.py", code)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has two builds")
@pytest.mark.parametrize(
    ("cpu_build_in", "installed"),
    [("cpu", {"torch-2.0+cpu"}), ("nowhere", {"torch-2.0", "nvidia-1"})],
)
def test_the_cpu_build_is_taken_where_it_can_be_had(tmp_path, monkeypatch, cpu_build_in, installed):
    wheel(tmp_path / "usual", "torch", "2.0", needs="nvidia")
    wheel(tmp_path / "usual", "nvidia", "1")
    wheel(tmp_path / "usual", *run.UV.split("=="), code=UV)
    wheel(tmp_path / "cpu", "torch", "2.0+cpu")
    (tmp_path / "requirements.txt").write_text("torch==2.0\n")
    for name, value in {
        "PIP_NO_INDEX": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_FIND_LINKS": tmp_path / "usual",
        "CPU_WHEELS": tmp_path / cpu_build_in,
    }.items():
        monkeypatch.setenv(name, str(value))
    for name in ("ENVIRONMENT", "PROGRAMS", "PYTHON", "ROOT"):
        monkeypatch.setattr(run, name, tmp_path / getattr(run, name).relative_to(run.ROOT))
    monkeypatch.setattr(run, "wants_cpu_build", lambda: True)
    run.install("requirements.txt")
    found = {path.stem for path in run.ENVIRONMENT.rglob("[tn][ov]*.dist-info")}
    assert found == installed


def test_a_card_or_the_setting_keeps_the_cuda_build(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(run, "Path", lambda path: tmp_path / "driver")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CAP_CUDA", "1")
    assert not run.wants_cpu_build()
    monkeypatch.delenv("CAP_CUDA")
    assert run.wants_cpu_build()
    (tmp_path / "driver").mkdir()
    assert not run.wants_cpu_build()
