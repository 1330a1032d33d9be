"""A recipe: a TOML list of sweeps and live-page examples, and the job that makes them."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from cap_core.errors import CapError, check_choice, describe_invalid
from cap_core.progress import Progress, silent
from cap_core.results.folder import write_atomically
from cap_core.results.manifest import Record, SweepSettings
from cap_core.results.trace import ExampleSettings
from cap_core.settings import ASSETS

SHIPPED_RECIPE = ASSETS / "recipe.toml"

_NAME = re.compile(r"\w[\w.-]*")


class Recipe(Record):
    sweeps: dict[str, SweepSettings] = {}  # noqa: RUF012
    examples: dict[str, ExampleSettings] = {}  # noqa: RUF012


def read_recipe(file: Path) -> Recipe:
    """Check the whole recipe, so that a slip in its last entry shows before the first one runs."""
    try:
        recipe = Recipe.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise CapError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    except ValidationError as error:
        raise CapError(f"{file}: {describe_invalid(error)}.") from None
    except ValueError as error:
        raise CapError(f"{file} is not TOML in UTF-8: {error}.") from None
    except CapError as error:
        raise CapError(f"{file}: {error}") from None
    names = [*recipe.sweeps, *recipe.examples]
    if not names:
        raise CapError(f"{file} lists nothing. Add a [sweeps.NAME] table.")
    for name in names:
        if not _NAME.fullmatch(name):
            raise CapError(f"{file}: {name!r} cannot name a folder. Use letters, digits and -.")
    return recipe


def run_recipe(
    file: Path,
    out: Path,
    only: Sequence[str] = (),
    device: str = "auto",
    progress: Progress = silent,
) -> Iterator[Path]:
    """Make each entry under ``out`` and yield its path. Finished shards are not made again."""
    recipe = read_recipe(file)
    for name in only:
        check_choice("recipe entry", name, [*recipe.sweeps, *recipe.examples])
    # These load torch, which a slip in the recipe need not wait for.
    from cap_core.jobs.example import make_example
    from cap_core.jobs.sweep import run_sweep

    for name, settings in recipe.sweeps.items():
        if name in only or not only:
            if settings.items is not None:
                settings = settings.model_copy(update={"items": str(file.parent / settings.items)})
            yield run_sweep(settings, out / name, device, progress).path
    for name, example in recipe.examples.items():
        if name in only or not only:
            made = make_example(example, device, progress)
            path = out / "examples" / f"{name}.json"
            write_atomically(path, f"{made.model_dump_json()}\n".encode())
            yield path
