"""Compile LaTeX with the real pdflatex, on the narrow page of the standard class."""

import os
import re
import shutil
import subprocess

import pytest

_START = r"\documentclass[%s]{article}\usepackage{array,booktabs,longtable}\begin{document}"
_FAULT = re.compile(r"^(?:!|Overfull|Missing character|LaTeX Warning: Float too large).*", re.M)


def faults(tables, folder, options="10pt"):
    """Errors, lost letters, and whatever sticks out of the page."""
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("no pdflatex: install texlive-latex-recommended")
    source = "\n".join([_START % options, "\n\\clearpage\n".join(tables), r"\end{document}"])
    (folder / "tables.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-interaction=batchmode", "-no-shell-escape", "tables"]
    for _ in range(2):  # a long table learns its columns' widths from the first run
        done = subprocess.run(command, cwd=folder, capture_output=True)
    log = (folder / "tables.log").read_text(encoding="utf-8", errors="replace")
    return _FAULT.findall(log) or (["pdflatex failed"] if done.returncode else [])
