"""Programs and links made for a released version keep working. Only the changelog may break one."""

import json
from pathlib import Path

import interface
import pytest

import cap_core

RELEASES = sorted(Path(__file__).parent.glob("*/interface.json"))
CHANGED_IN_0_2_0 = {
    ("commands", "cap", "--start-token", "'tokenizer'"),
    ("commands", "sweep", "--start-token", "'tokenizer'"),
    ("library", "cap", "start_token", "'tokenizer'"),
    ("library", "sweep", "start_token", "'tokenizer'"),
    ("commands", "finetune", "--train-on", "'single-token'"),
    ("commands", "sweep", "--targets", "'single-token'"),
    ("library", "sweep", "targets", "'single-token'"),
    ("commands", "score", "--language", "'en'"),
    ("library", "score", "language", "'en'"),
    ("commands", "study release", "--exclude", "False"),
    ("commands", "ratings import", "--scale", "'1-3'"),  # still that, unless the file states one
}
REMOVED_IN_0_2_0 = {
    *(("commands", command, "--fit-page") for command in ("report", "controls", "replication")),
    *(("commands", "score", flag) for flag in ("--sampler", "--seed")),
    *(("library", "score", keyword) for keyword in ("sampler", "seed")),
}


def facts(tree, path=()):
    if isinstance(tree, dict):
        return {path} | {fact for key, sub in tree.items() for fact in facts(sub, (*path, key))}
    return {path} | {(*path, leaf) for leaf in (tree if isinstance(tree, list) else [tree])}


@pytest.mark.parametrize("file", RELEASES, ids=lambda file: file.parent.name)
def test_nothing_released_is_lost_or_newly_required(file, chip):
    released, today = facts(json.loads(file.read_text("utf-8"))), facts(interface.interface())
    lost = {fact for fact in released - today if fact[-1] != "required"}
    if file.parent.name.startswith("0.1.0"):
        labels_in_links = {fact for fact in lost if fact[0] == "pages" and len(fact) == 4}
        removed = {fact for fact in lost if fact[:3] in REMOVED_IN_0_2_0}
        lost -= CHANGED_IN_0_2_0 | labels_in_links | removed
    assert lost == set()
    required = {fact for fact in today - released if fact[-1] == "required"}
    assert {fact for fact in required if fact[:2] in released} == set()


def test_the_library_exports_these_names_and_no_others():
    names = [
        "CapError",
        "cap",
        "controls",
        "export",
        "figure",
        "heads",
        "idioms",
        "load_model",
        "meaning",
        "merges",
        "probe",
        "read_result",
        "report",
        "score",
        "sweep",
    ]
    assert dir(cap_core) == cap_core.__all__ == names
    assert [getattr(cap_core, name).__name__ for name in names] == names
