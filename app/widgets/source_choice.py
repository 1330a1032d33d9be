"""Choose whose scores to look at, and which ratings to set them against."""

from collections.abc import Mapping
from typing import Any

from cap_core.base.errors import CapError
from cap_core.corpora.resources import CHIP
from cap_core.figures import labels
from cap_core.models.layers import View
from cap_core.ratings.dataset import Dataset

from ..data import ratings
from ..data.probes import ProbeResult, Scores
from .choice import one_layer, one_listed, one_of
from .markup import unreadable
from .waiting import offer_download

STARTER = "starter"


def choose_result(results: Mapping[str, ProbeResult], **more: Any) -> ProbeResult:
    names = {key: result.entry.label for key, result in results.items()}
    return results[one_listed("Model", names, "model", format_func=names.__getitem__, **more)]


def choose_scores(results: Mapping[str, ProbeResult], **more: Any) -> Scores:
    """Draw the choices of model and probe in the current row, passing ``more`` to each."""
    result = choose_result(results, width=270, **more)
    settings = result.manifest.settings
    shown = {name: labels.REPRESENTATIONS[name] for name in settings.representations}
    representation = one_of("Representation", shown, "representation", "avg", size="large", **more)
    name_of = labels.PROBES.__getitem__
    probe = one_listed("Probe", settings.probes, "probe", "aff", name_of, width=150, **more)
    layer = one_layer(result.layers, result.layers[-1], width=240, **more)
    return Scores(result, View(representation, layer), probe)


def public_sets() -> dict[str, Dataset]:
    """The public sets of phrases by id, CHIP first. If that cannot be had, the page says so."""
    starter = {STARTER: ratings.starter()}
    try:
        if chip := ratings.chip():
            return {"chip": chip, **starter}
        offer_download(CHIP, "People’s ratings", "Fetch CHIP")
    except CapError as error:
        unreadable("copy of CHIP", error)
    return starter
