"""Sweeps of several revisions of one model, made by renaming shipped ones."""

import json
import shutil

from cap_core.results.catalog import SHIPPED

SOURCES = {"step10000": "gpt2-sp", "step512": "pythia-160m-sp", "step9000": "gpt2-sp"}


def write(folder, sources=SOURCES):
    for revision, source in sources.items():
        file = shutil.copytree(SHIPPED / source, folder / revision) / "manifest.json"
        manifest = json.loads(file.read_text(encoding="utf-8"))
        manifest["model"]["name"] = manifest["settings"]["model"] = f"lab/small@{revision}"
        file.write_text(json.dumps(manifest), encoding="utf-8")
    return folder
