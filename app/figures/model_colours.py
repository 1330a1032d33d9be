"""A model has one colour, whatever it is drawn beside."""

from zlib import crc32

from . import style

_SLOTS = {"gpt2": 0, "bert-base-uncased": 1, "bert": 1, "roberta-base": 2}


def model_colour(label: str) -> str:
    name = label.partition(" · ")[0].lower()
    return style.series_colour(_SLOTS.get(name, 3 + crc32(name.encode()) % 3))
