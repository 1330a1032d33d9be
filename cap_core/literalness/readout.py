"""The fitted weights that turn an encoder's vectors into scores, and where they are kept.

A *read-out* is a weighted sum of a word's vector, which the logistic function turns into a number
from 0 to 1. Its weights mean something only for the very encoder that they were fitted on.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from cap_core.base.errors import CapError
from cap_core.base.names import same_model
from cap_core.base.records import Record
from cap_core.base.settings import ASSETS, PROGRAM, home
from cap_core.literalness.options import ReadingSettings
from cap_core.models.provenance import ModelInfo

SHIPPED = ASSETS / "results" / "phrase-score"
ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"

_MULTILINGUAL_KNOWS = (
    "af am ar as az be bg bn br bs ca cs cy da de el eo es et eu fa fi fil fr fy ga gd gl gu ha "
    "hbs he hi hr hu hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my nb ne "
    "nl nn no om or pa pl ps pt ro ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz "
    "vi xh yi zh"
)
"""The languages that its model card lists, with other codes for the same ones."""


class Weights(Record):
    """The weights of one vector in a read-out, whose sum is the log-odds of being literal."""

    by_band: tuple[tuple[float, ...], ...]
    """``[band, width]``, for the bands of ``layer_bands``."""
    bias: float


class IdiomThresholds(Record):
    """What counts as an idiom in running text."""

    word_log_odds: float
    """A word is marked if its log-odds of standing outside every idiom are under this."""
    phrase_score: float
    """A run of marked words is kept if its score as a phrase is under this."""


class Readout(Record):
    """The four read-outs of one encoder. That for finding idioms weighs three words' vectors."""

    format_version: Literal[1] = 1
    encoder: ModelInfo
    in_sentence: Weights
    """For the mean vector of a phrase's words, in a real sentence."""
    alone: Weights
    """The same, in ``neutral_sentence``."""
    neutral_sentence: str
    """With ``{}`` for the phrase."""
    word: Weights
    """For how literal one word is."""
    finding: Weights
    """For whether a word stands outside every idiom. The next two are added to it."""
    finding_before: Weights
    """For the word before that one."""
    finding_after: Weights
    limits: IdiomThresholds
    chosen: dict[str, str]
    """For each read-out, the settings that cross-validation chose."""


def layer_bands(n_layers: int) -> tuple[range, range]:
    """The middle third of the layers, and the top third. Layer 0 is the embedding."""
    third = max(n_layers // 3, 1)
    top = n_layers - third + 1
    return range(top - third, top), range(top, n_layers + 1)


def readout_for(settings: ReadingSettings) -> Readout:
    """Refuses an encoder that has no weights of its own, before anything is downloaded."""
    name = settings.model or _default_encoder(settings)
    for shipped in (ENGLISH_ENCODER, MULTILINGUAL_ENCODER):
        if same_model(name, shipped) and not Path(name).is_dir():
            if shipped == ENGLISH_ENCODER and settings.is_multilingual:
                raise CapError(f"{shipped} knows only English. Leave --model out.")
            return _shipped(shipped)
    file = own_file(name)
    try:
        return Readout.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        problem = f"The score has no weights for {name}, and another model's would mean nothing."
    except ValidationError:
        problem = f"The score's weights in {file} are damaged, or from a newer version."
    raise CapError(f"{problem} Fit them with “{PROGRAM} fit-score {name}”. Or leave --model out.")


def shipped_file(name: str, folder: Path = SHIPPED) -> Path:
    return folder / f"{name.rpartition('/')[2]}.json"


def own_file(name: str) -> Path:
    """Where ``fit-score`` keeps the weights of a hub name or a folder."""
    folder = Path(name).expanduser()
    identity = str(folder.resolve()) if folder.is_dir() else name
    return home() / "score-weights" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"


def _default_encoder(settings: ReadingSettings) -> str:
    if not settings.is_multilingual:
        return ENGLISH_ENCODER
    if settings.base_language not in _MULTILINGUAL_KNOWS.split():
        raise CapError(
            f"The multilingual model does not know the language {settings.language!r}. Give the "
            "code of one that it knows, such as de, pt or zh. Or name a --model that knows it."
        )
    return MULTILINGUAL_ENCODER


@cache
def _shipped(name: str) -> Readout:
    return Readout.model_validate_json(shipped_file(name).read_bytes())
