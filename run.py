"""Make the environment in .venv if need be, then run the app or the checks.

    python3 run.py [STREAMLIT OPTIONS]      the app
    python3 run.py test [PYTEST OPTIONS]    ruff, mypy, import-linter and all the tests
    python3 run.py quick [PYTEST OPTIONS]   the same, without the browser and the slow tests

Needs nothing but Python 3.11 to 3.14. On Linux without an NVIDIA card it installs torch's CPU
build. Set CAP_CUDA=1 to get the CUDA build all the same, as on a cluster's login node.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
"""Those for which every pinned package has a wheel."""
UV = "uv==0.13.15"


def call(*command: object) -> None:
    status = subprocess.call([str(part) for part in command], cwd=ROOT)
    if status:
        sys.exit(status)


def obstacle() -> "str | None":
    """Why the pinned packages cannot be installed here, which pip would take minutes to find."""
    python, system, machine = platform.python_version(), platform.system(), platform.machine()
    if python.rpartition(".")[0] not in PYTHONS:
        return (
            f"CAP Explorer needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {python}. "
            "Run this file with one of those."
        )
    elsewhere = "Use another computer, or the Docker image (docs/guides/hosting.md)."
    if system == "Darwin" and machine != "arm64":
        return f"torch has no build for Intel Macs, or for an Intel Python on others. {elsewhere}"
    if system == "Darwin" and _older(platform.mac_ver()[0], 14):
        return f"torch needs macOS 14 or later, and this is {platform.mac_ver()[0]}. {elsewhere}"
    if system == "Windows" and "ARM64" in platform.python_compiler():
        return "torch has no build for an ARM Python on Windows. Run this file with an x64 Python."
    if system == "Linux":
        library, version = platform.libc_ver()
        if machine not in ("x86_64", "aarch64") or library != "glibc" or _older(version, 2, 28):
            return f"On Linux, torch needs x86-64 or ARM64, and glibc 2.28 or later. {elsewhere}"
    return None


def _older(version: str, *least: int) -> bool:
    return tuple(map(int, re.findall(r"\d+", version))) < least


def wants_cpu_build() -> bool:
    """Only on Linux does torch's usual build bring gigabytes of CUDA libraries."""
    card = shutil.which("nvidia-smi") or Path("/proc/driver/nvidia").exists()
    return platform.system() == "Linux" and not card and not os.environ.get("CAP_CUDA")


def install_cpu_build(pin: str) -> None:
    """From pip's own sources if they have it, or else through uv, which knows where it is."""

    def works(*command: object) -> bool:
        done = subprocess.run([str(part) for part in command], capture_output=True, check=False)
        return done.returncode == 0

    pip = (PYTHON, "-m", "pip", "install", "--no-compile", "--no-deps")
    uv = (PYTHON, "-m", "uv", "pip", "install", "--no-deps", "--python", PYTHON)
    print("Found no NVIDIA card, so fetching torch's CPU build.", file=sys.stderr)
    if not works(*pip, f"{pin}+cpu") and not (
        works(*pip, UV) and works(*uv, "--torch-backend", "cpu", pin)
    ):
        print("It cannot be had, so the much larger usual build is used.", file=sys.stderr)


def install(requirements: str) -> None:
    """Install the pinned packages, unless this very list is installed already."""
    if not (PROGRAMS / ("pip.exe" if os.name == "nt" else "pip")).exists():
        print("Making the environment in .venv. The first run takes some minutes.", file=sys.stderr)
        call(sys.executable, "-m", "venv", ENVIRONMENT)
    wanted = hashlib.sha256((ROOT / requirements).read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"{requirements}.sha256"
    if not stamp.exists() or stamp.read_text() != wanted:
        torch = re.search(r"^torch==\S+", (ROOT / requirements).read_text("utf-8"), re.MULTILINE)
        if torch and wants_cpu_build():
            install_cpu_build(torch[0])
        # Compiling every module ahead would take longer than the rest, and most are never used.
        lazily = [] if sys.dont_write_bytecode else ["--no-compile"]
        call(PYTHON, "-m", "pip", "install", *lazily, "-r", requirements)
        stamp.write_text(wanted)


def system_browser() -> "str | None":
    """The headless shell comes first, as it loads a page with a quarter less work."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, (os.environ.get("CAP_CHROMIUM", ""), *names))), None)


def test(options: "list[str]") -> None:
    install("requirements-dev.txt")
    call(PYTHON, "-m", "ruff", "check")
    call(PYTHON, "-m", "ruff", "format", "--check")
    call(PROGRAMS / "lint-imports")
    if not system_browser():
        # If this fails, the browser tests say so and the others still run.
        subprocess.call([str(PYTHON), "-m", "playwright", "install", "chromium"])
    # Two workers, each with its own half of the processor.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // 2)))
    # In the order of the files, so that the slow browser tests do not start last.
    workers = ["--numprocesses=2", "--dist=loadgroup", "--no-loadscope-reorder"]
    with subprocess.Popen([PYTHON, "-m", "mypy"], cwd=ROOT) as mypy:
        call(PYTHON, "-m", "pytest", *workers, *options)
    if mypy.returncode:
        sys.exit("mypy found the errors that are listed above the tests.")


def main(arguments: "list[str]") -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    problem = obstacle()
    if problem:
        sys.exit(problem)
    install("requirements.txt")
    if arguments[:1] == ["test"]:
        test(arguments[1:])
    elif arguments[:1] == ["quick"]:
        test(["-m", "not slow", "--ignore=tests/browser", *arguments[1:]])
    else:
        call(PYTHON, "-m", "streamlit", "run", "app/main.py", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
