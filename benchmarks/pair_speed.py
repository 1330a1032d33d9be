"""A sweep of pairs beside the same sweep without the foils, on a sample of BLiMP.

python -m benchmarks.pair_speed [--items 100] [--device cuda]
"""

import random
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.timing import arguments, timed
from cap_core.base.notices import listening
from cap_core.base.progress import silent
from cap_core.corpora.item_sources import items_for
from cap_core.corpora.items import Item
from cap_core.models.loading import load_model
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.run import run_sweep

SETTINGS = SweepSettings(items="sample", targets="all", all_items=True, layers=(0, 4, 8))


def main() -> None:
    chosen = arguments(__doc__, items=100)
    model = load_model(device=chosen.device)
    whole = random.Random(0).sample(items_for(SweepSettings(task="blimp"), silent), chosen.items)
    words = [
        replace(i, target=f" {i.target.split()[0]}", foil=f" {i.foil.split()[0]}") for i in whole
    ]
    words = [replace(i, target=i.target.rstrip("."), foil=i.foil.rstrip(".")) for i in words]

    def sweep(items: list[Item]) -> None:
        with tempfile.TemporaryDirectory() as folder, listening():
            run_sweep(SETTINGS, Path(folder) / "result", model=model, items=items)

    sweep(words[:4])
    for name, pairs in (("one word", words), ("the rest of the sentence", whole)):
        singles = [replace(item, foil="") for item in pairs]
        alone, paired = (timed(partial(sweep, items))[0] for items in (singles, pairs))
        print(f"{name}: {alone:.1f} s alone, {paired:.1f} s with a foil, {paired / alone:.2f}×")


if __name__ == "__main__":
    main()
