"""What a recipe will cost on this machine, worked out without fetching any model's weights."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch

from cap_core.base.errors import CapError
from cap_core.base.names import same_model
from cap_core.base.progress import Progress, silent
from cap_core.corpora.item_options import ItemSettings
from cap_core.corpora.item_sources import items_for
from cap_core.corpora.items import Item
from cap_core.models.batching import CPU_TOKENS, bytes_a_token
from cap_core.models.hardware import choose_device, matrix_speed
from cap_core.models.layers import check_layers
from cap_core.models.loading import load_without_weights
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.finetuning import examples_of, seen_items
from cap_core.pooling.sweep.control_rows import plan_controls
from cap_core.pooling.sweep.cost import pooled_operations, unpooled_operations
from cap_core.pooling.sweep.item_rows import group, segmented
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.selection import select_items, with_start_settled
from cap_core.pooling.sweep.table_defaults import fitted_to_table
from cap_core.pooling.sweep.worker import parser_for
from cap_core.recipes.recipe import Recipe
from cap_core.results.catalog import list_results

_SAMPLE = 200
# Measured on a CPU with GPT-2. See docs/speed.md.
_SWEEP_SHARE, _TRAINING_SHARE = 0.55, 0.3
"""The shares of a large matrix product's speed that a sweep and a fine-tuning reach."""
_LIBRARIES = 0.8e9
"""Bytes of memory for the program itself, the parser and the items."""
_ROW_BYTES = {"items": 59, "pooled": 14, "measures": 7}


@dataclass(frozen=True)
class Cost:
    """Memory is the peak, for one worker. What is not known is None."""

    name: str
    items: int | None = None
    minutes: float | None = None
    minutes_at_most: float | None = None
    """If the model answers every item correctly, so that all are pooled."""
    memory_gb: float | None = None
    disk_gb: float | None = None
    note: str = ""


class Estimator:
    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self._progress = progress
        self._device = choose_device(device)
        self._speed = cache(lambda dtype: matrix_speed(self._device, getattr(torch, dtype)))
        self._without_weights = cache(lambda name: load_without_weights(name, progress))
        self._read: dict[str, list[Item]] = {}

    def recipe(self, recipe: Recipe, folder: Path) -> Iterator[Cost]:
        """An entry that cannot be estimated says why, and does not stop the others."""
        for done, name in enumerate(recipe.names):
            self._progress("Estimating", done, len(recipe.names))
            try:
                if name in recipe.finetunes:
                    yield self.tuning(name, recipe.finetunes[name].relative_to(folder))
                elif name in recipe.sweeps:
                    sweep = recipe.sweeps[name].relative_to(folder)
                    if tuning := recipe.finetunes.get(sweep.model):
                        sweep = sweep.model_copy(update={"model": tuning.model, "held_out": True})
                    yield self.sweep(name, sweep)
                else:
                    yield Cost(name, note="Only sweeps and fine-tunings are estimated.")
            except CapError as error:
                yield Cost(name, note=str(error))

    def sweep(self, name: str, settings: SweepSettings) -> Cost:
        size, tokenizer = self._without_weights(settings.model)
        settings = fitted_to_table(settings)
        n_layers = size.n_layers
        layers = settings.layers or range(n_layers)
        check_layers(layers, n_layers)
        items = self._items(settings, settings.own_columns)
        parser = parser_for(settings, self._progress)
        settings = with_start_settled(settings, tokenizer, items, parser)
        tokenizer = tokenizer.framed(settings.start_token, settings.chat_template, settings.prefill)
        questions = select_items(tokenizer, items, settings).encoded
        n, n_protocols = len(questions), len(settings.protocols)

        sample = random.Random(0).sample(questions, min(n, _SAMPLE))
        found = segmented(sample, tokenizer, parser, settings)
        asked = group(sample, found, settings.levels)
        unpooled = unpooled_operations(size, [question.grouped() for question in questions])
        pooled = pooled_operations(size, asked, layers, settings.variant) * n_protocols
        n_controls = 0
        for (protocols, variant, _), uses in plan_controls(
            found, tokenizer.start, settings
        ).items():
            pooled += pooled_operations(size, uses, layers, variant) * len(protocols)
            pooled += unpooled_operations(size, uses)
            n_controls += len(protocols) * sum(map(len, uses.values()))
        pooled = pooled * n // len(sample) + unpooled
        if settings.information:
            pooled += unpooled
            unpooled = 2 * unpooled + 2 * size.head * n_layers * n
        share_right, note = (1.0, "") if settings.all_items else _share_right(settings)
        operations_per_minute = 60 * self._speed(settings.dtype) * _SWEEP_SHARE

        n_points = share_right * len(settings.levels) * len(layers)
        bytes_per_item = _ROW_BYTES["items"] + _ROW_BYTES["pooled"] * n_points * n_protocols
        if settings.information:
            bytes_per_item += _ROW_BYTES["measures"] * (n_layers + n_points)
        bytes_per_item += (
            _ROW_BYTES["measures"] * share_right * len(layers) * n_controls / len(sample)
        )
        dtype = getattr(torch, settings.dtype)
        memory = size.n_weights * dtype.itemsize + CPU_TOKENS * bytes_a_token(size.config, dtype)
        return Cost(
            name,
            n,
            minutes=(unpooled + share_right * pooled) / operations_per_minute,
            minutes_at_most=(unpooled + pooled) / operations_per_minute,
            memory_gb=(memory + _LIBRARIES) / 1e9,
            disk_gb=n * bytes_per_item / 1e9,
            note=note,
        )

    def tuning(self, name: str, settings: TuningSettings) -> Cost:
        size, tokenizer = self._without_weights(settings.model)
        tokenizer = tokenizer.framed(settings.start_token, settings.chat_template)
        parts = seen_items(self._items(settings), settings.seed)
        train, validation = (examples_of(tokenizer, part, settings) for part in parts)
        body = size.block * size.n_layers
        train_pass, validation_pass = (
            2 * sum(len(each.ids) * body + (each.n_learned + 1) * size.head for each in examples)
            for examples in (train, validation)
        )
        # Going backward costs two passes, or one if the weights are frozen. Weights that are
        # trained also have a gradient, and two moments in the optimiser.
        passes, copies = (2, 1) if settings.lora_rank else (3, 4)
        operations = settings.epochs * (passes * train_pass + validation_pass)
        minutes = operations / (60 * self._speed(settings.dtype) * _TRAINING_SHARE)
        saved = size.n_weights * torch.float32.itemsize
        # Only frozen weights are held in bfloat16.
        frozen = size.n_weights * getattr(torch, settings.dtype).itemsize
        memory = (frozen if settings.lora_rank else saved) * (copies + 1) + _LIBRARIES
        # While one checkpoint is written, the last is still there.
        disk = saved * (1 if settings.lora_rank else 6)
        return Cost(name, len(train), minutes, minutes, memory / 1e9, disk / 1e9)

    def _items(self, settings: ItemSettings, columns: Sequence[str] = ()) -> list[Item]:
        source = settings.task, settings.items, settings.columns
        key = repr((source, settings.wording(), settings.underscores, columns))
        if key not in self._read:
            self._read[key] = items_for(settings, self._progress, columns)
        return self._read[key]


def _share_right(settings: SweepSettings) -> tuple[float, str]:
    """Only right answers are pooled. A stored sweep of the task says how many those may be."""
    entries = [e for e in list_results(SweepManifest)[0] if e.task == settings.source]

    def likeness(manifest: SweepManifest) -> tuple[bool, bool, int]:
        return (
            same_model(settings.model, manifest.settings.model),
            manifest.settings.departures() == settings.departures(),
            manifest.counts.scored,
        )

    for entry in sorted(entries, key=lambda entry: likeness(entry.folder.manifest), reverse=True):
        with suppress(CapError):
            right = float(entry.folder.read("items")["correct"].mean())
            return right, f"If {right:.0%} are answered correctly, as by {entry.label}."
    return 1.0, "If all are answered correctly."
