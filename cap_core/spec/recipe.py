"""A recipe: a TOML list of results, and of the app's stored examples."""

import re
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from cap_core.base.errors import CapError, check_choice, describe_invalid
from cap_core.base.settings import ASSETS
from cap_core.base.text_files import read_text
from cap_core.results.examples import ExampleSettings
from cap_core.results.manifest import Record
from cap_core.results.parser_scores import ParserScoreSettings
from cap_core.results.probe_manifest import ProbeSettings
from cap_core.results.scores_manifest import ScoresSettings
from cap_core.results.search import SearchSettings
from cap_core.results.sentence_example import SentenceSettings
from cap_core.results.sweep_manifest import SweepSettings
from cap_core.results.tuning import TuningSettings

SHIPPED_RECIPE = ASSETS / "recipe.toml"
PAPER_RECIPE = ASSETS / "paper-grid.toml"

_MAX_BYTES = 1_000_000
_NAME = re.compile(r"\w[\w.-]*")
_NOT_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.", re.IGNORECASE)


class Recipe(Record):
    finetunes: dict[str, TuningSettings] = {}  # noqa: RUF012
    """Each is made in CAP_HOME/models, and a sweep takes its name as its model."""
    sweeps: dict[str, SweepSettings] = {}  # noqa: RUF012
    probes: dict[str, ProbeSettings] = {}  # noqa: RUF012
    scores: dict[str, ScoresSettings] = {}  # noqa: RUF012
    searches: dict[str, SearchSettings] = {}  # noqa: RUF012
    parsers: dict[str, ParserScoreSettings] = {}  # noqa: RUF012
    examples: dict[str, ExampleSettings] = {}  # noqa: RUF012
    sentences: dict[str, SentenceSettings] = {}  # noqa: RUF012

    @property
    def names(self) -> list[str]:
        return [name for _, entries in self for name in entries]

    def only(self, patterns: Sequence[str]) -> "Recipe":
        """The entries that match, with the fine-tunings that they need. No pattern means all."""
        wanted = set() if patterns else set(self.names)
        for pattern in patterns:
            found = {name for name in self.names if fnmatchcase(name, pattern)}
            check_choice("recipe entry", min(found, default=pattern), self.names)
            wanted |= found
        swept = {sweep.model for name, sweep in self.sweeps.items() if name in wanted}
        wanted |= swept & self.finetunes.keys()
        kept = {kind: {n: e for n, e in entries.items() if n in wanted} for kind, entries in self}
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
    needs = {name: entry.results for name, entry in (recipe.sentences | recipe.searches).items()}
    needs |= {name: (entry.fitted,) for name, entry in recipe.scores.items()}
    for name, results in needs.items():
        if unknown := set(results) - recipe.probes.keys():
            raise CapError(f"{file}: {name} needs {min(unknown)!r}. Add it as [probes.NAME].")
    return recipe
