"""Make the environment in .venv if need be, then run the app or the checks.

    python3 run.py [STREAMLIT OPTIONS]      the app
    python3 run.py test [PYTEST OPTIONS]    ruff, mypy, import-linter and the tests

Needs nothing but Python 3.11 or later.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
OLDEST_PYTHON = (3, 11)


def call(*command: object) -> None:
    status = subprocess.call([str(part) for part in command], cwd=ROOT)
    if status:
        sys.exit(status)


def install(requirements: str) -> None:
    """Install the pinned packages, unless this very list is installed already."""
    if not (PROGRAMS / ("pip.exe" if os.name == "nt" else "pip")).exists():
        print("Making the environment in .venv. The first run takes some minutes.", file=sys.stderr)
        call(sys.executable, "-m", "venv", ENVIRONMENT)
    wanted = hashlib.sha256((ROOT / requirements).read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"{requirements}.sha256"
    if not stamp.exists() or stamp.read_text() != wanted:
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
    workers = ["--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder"]
    with subprocess.Popen([PYTHON, "-m", "mypy"], cwd=ROOT) as mypy:
        call(PYTHON, "-m", "pytest", *workers, *options)
    if mypy.returncode:
        sys.exit("mypy found the errors that are listed above the tests.")


def main(arguments: "list[str]") -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("CAP Explorer needs Python 3.11 or later. Run this file with a newer one.")
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    install("requirements.txt")
    if arguments[:1] == ["test"]:
        test(arguments[1:])
    else:
        call(PYTHON, "-m", "streamlit", "run", "app/main.py", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
