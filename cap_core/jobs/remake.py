"""Make what a recipe lists."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from cap_core.errors import check_choice
from cap_core.progress import Progress, silent
from cap_core.results.folder import write_atomically
from cap_core.results.manifest import Record
from cap_core.results.recipe import read_recipe
from cap_core.settings import models_folder


def run_recipe(
    file: Path,
    out: Path,
    only: Sequence[str] = (),
    device: str = "auto",
    progress: Progress = silent,
) -> Iterator[Path]:
    """Make each entry under ``out`` and yield its path. Finished shards are not made again."""
    recipe = read_recipe(file)
    wanted = set() if only else set(recipe.names)
    for pattern in only:
        found = {name for name in recipe.names if fnmatchcase(name, pattern)}
        check_choice("recipe entry", min(found, default=pattern), recipe.names)
        wanted |= found
    # These load torch, which a slip in the recipe need not wait for.
    from cap_core.jobs import parser_scores
    from cap_core.jobs.example import make_example, make_sentence_example
    from cap_core.jobs.finetune import run_tuning
    from cap_core.jobs.probe import run_probes
    from cap_core.jobs.scores import open_fitted, write_scores
    from cap_core.jobs.search import run_search
    from cap_core.jobs.sweep import run_sweep
    from cap_core.study.chip import get_chip
    from cap_core.study.model_scores import pairs_of
    from cap_core.study.phrase_sets import starter_set

    swept = {sweep.model for name, sweep in recipe.sweeps.items() if name in wanted}
    for name, tuning in recipe.finetunes.items():
        if name in wanted or name in swept:
            run_tuning(tuning.relative_to(file.parent), models_folder() / name, device, progress)
            yield models_folder() / name
    for name, sweep in recipe.sweeps.items():
        if name in wanted:
            yield run_sweep(sweep.relative_to(file.parent), out / name, device, progress).path
    for name, probes in recipe.probes.items():
        if name in wanted:
            yield run_probes(probes.relative_to(file.parent), out / name, device, progress).path
    for name, scores in recipe.scores.items():
        if name in wanted:
            phrases = get_chip(progress) if scores.phrases == "chip" else starter_set()
            fitted = open_fitted(out / scores.fitted)
            pairs = pairs_of(phrases.phrases)
            yield write_scores(scores, pairs, fitted, out / name, device, progress)
    for name, search in recipe.searches.items():
        if name in wanted:
            yield _write(
                out / "searches" / f"{name}.json", run_search(search, out, device, progress)
            )
    for name, parser in recipe.parsers.items():
        if name in wanted:
            yield _write(out / "parsers" / f"{name}.json", parser_scores.run(parser, progress))
    for name, example in recipe.examples.items():
        if name in wanted:
            yield _write(out / "examples" / f"{name}.json", make_example(example, device, progress))
    for name, sentence in recipe.sentences.items():
        if name in wanted:
            made = make_sentence_example(sentence, out, device, progress)
            yield _write(out / "sentences" / f"{name}.json", made)


def _write(path: Path, record: Record) -> Path:
    write_atomically(path, f"{record.model_dump_json()}\n".encode())
    return path
