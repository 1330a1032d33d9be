"""A small study whose groups have names that every format must escape."""

import csv
import itertools

import tiny

import cap_core

HOSTILE = "</script><img src=x onerror=alert(1)> [a](b) *c* $d$ \\input{e} 5% & 吃"
FORMULA = "=1+1"


def write_study(private):
    """Sweep it with controls. The model, the table and the result all lie in ``private``."""
    with (private / "items.csv").open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["prompt", "target", "foil", "spans", "kind", "twin"])
        for twin, (first, second) in enumerate(itertools.permutations(tiny.WORDS[:6], 2)):
            for kind, span in ((HOSTILE, f"{first} {second}"), (FORMULA, f"{second} {first}")):
                prompt = f"<b>the {span} is a type of the"
                table.writerow([prompt, tiny.WORDS[6], tiny.WORDS[7], span, kind, twin])
                table.writerow([f"{prompt} the", tiny.WORDS[7], tiny.WORDS[6], span, kind, twin])
    model = tiny.save("gpt2", private / "tiny-model")
    out = private / "study"
    cap_core.sweep(str(model), items=private / "items.csv", controls=True, out=out, device="cpu")
    return out
