"""A recipe: a TOML list of results, and of the app's stored examples."""

# Pydantic copies each default, so they may be dicts.
# ruff: noqa: RUF012

import re
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from cap_core.base.errors import CapError, check_choice, describe_invalid
from cap_core.base.records import Record
from cap_core.base.settings import ASSETS
from cap_core.base.text_files import read_text
from cap_core.composition.options import ProbeSettings, ScoresSettings
from cap_core.inside.findings.manifest import FindingSettings
from cap_core.literalness.options import PhraseScoreSettings
from cap_core.models.tuning_options import TuningSettings
from cap_core.parsers.evaluation_record import ParserScoreSettings
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.recipes.tree_examples import TreeSettings

SHIPPED_RECIPE = ASSETS / "recipe.toml"
PAPER_RECIPE = ASSETS / "paper-grid.toml"

_MAX_BYTES = 1_000_000
_NAME = re.compile(r"\w[\w.-]*")
_NOT_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.", re.IGNORECASE)


class SentenceSettings(Record):
    title: str
    text: str
    results: tuple[str, ...]
    """The probe results to score it with, by their names in the recipe."""


class PromptSettings(Record):
    title: str
    model: str
    task: str | None = None
    """None for a free prompt."""
    text: str


class Recipe(Record):
    """Each kind of entry, by name. They are made in this order, so one may use those above it."""

    finetunes: dict[str, TuningSettings] = {}
    """Each is made in CAP_HOME/models, and a sweep takes its name as its model."""
    sweeps: dict[str, SweepSettings] = {}
    texts: dict[str, TextSettings] = {}
    """Sweeps of running text."""
    findings: dict[str, FindingSettings] = {}
    probes: dict[str, ProbeSettings] = {}
    scores: dict[str, ScoresSettings] = {}
    phrase_scores: dict[str, PhraseScoreSettings] = {}
    parsers: dict[str, ParserScoreSettings] = {}
    examples: dict[str, PromptSettings] = {}
    sentences: dict[str, SentenceSettings] = {}
    trees: dict[str, TreeSettings] = {}

    @property
    def names(self) -> list[str]:
        return [name for _, entries in self for name in entries]

    def only(self, patterns: Sequence[str]) -> "Recipe":
        """The entries that match, with the fine-tunings that they need. No pattern means all."""
        if not patterns:
            return self
        wanted = set()
        for pattern in patterns:
            matching = {name for name in self.names if fnmatchcase(name, pattern)}
            if not matching:
                check_choice("recipe entry", pattern, self.names)  # raises, with the nearest names
            wanted |= matching
        swept_models = {sweep.model for name, sweep in self.sweeps.items() if name in wanted}
        wanted |= swept_models & self.finetunes.keys()
        kept = {
            kind: {name: entry for name, entry in entries.items() if name in wanted}
            for kind, entries in self
        }
        return self.model_copy(update=kept)


def read_recipe(file: Path) -> Recipe:
    """Check the whole recipe, so that a slip in its last entry shows before the first one runs."""
    text = read_text(file, _MAX_BYTES)
    try:
        recipe = Recipe.model_validate(tomllib.loads(text))
    except ValidationError as error:
        raise CapError(f"{file}: {describe_invalid(error)}.") from None
    except ValueError as error:
        raise CapError(f"{file} is not TOML: {error}.") from None
    except CapError as error:
        raise CapError(f"{file}: {error}") from None
    names = recipe.names
    if not names:
        raise CapError(f"{file} lists nothing. Add a [sweeps.NAME] table.")
    folded = [name.casefold() for name in names]  # as the disks of macOS and Windows have them
    for name in names:
        if not _NAME.fullmatch(name):
            raise CapError(f"{file}: {name!r} cannot name a folder. Use letters, digits and -.")
        if _NOT_ON_WINDOWS.fullmatch(name):
            raise CapError(f"{file}: {name!r} cannot name a folder on Windows. Rename it.")
        if folded.count(name.casefold()) > 1:
            raise CapError(f"{file}: two entries are called {name!r}, ignoring case. Rename one.")
    needs = {name: entry.results for name, entry in recipe.sentences.items()}
    needs |= {name: (entry.fitted,) for name, entry in recipe.scores.items()}
    for name, results in needs.items():
        if unknown := set(results) - recipe.probes.keys():
            raise CapError(f"{file}: {name} needs {min(unknown)!r}. Add it as [probes.NAME].")
    return recipe
