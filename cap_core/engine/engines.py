"""Choose between the two ways to run a model: packed where that is possible, and else native."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from cap_core.base.errors import CapError
from cap_core.engine import native, packed
from cap_core.engine.runs import PooledRun, Prompt
from cap_core.engine.variants import PLAIN, RESIDUAL, Variant
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids, Packing


def final_states(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    runs: Sequence[PooledRun],
    variant: Variant = PLAIN,
) -> Tensor:
    """``[read, width]`` leaving the last block: the reads of each prompt, and then of each run.

    ``runs`` must be in ascending order of layer.
    """
    if fast := model.packed:
        return packed.final_states(fast, prompts, runs, variant)
    check_variant(model, variant)
    return native.final_states(model, prompts, runs, variant)


def streams(model: LanguageModel, prompts: Sequence[Ids]) -> tuple[list[Ids], Iterable[Tensor]]:
    """Each prompt's places, and ``[place, width]`` entering each block and leaving the last."""
    if fast := model.packed:
        packing = Packing(prompts)
        return [row.path for row in packing.rows], fast.streams(packing)
    return native.streams(model, prompts)


def check_variant(model: LanguageModel, variant: Variant) -> None:
    if model.packed:
        return
    which = f"{model.info.name} ({'with hooks' if model.hooked else model.info.family})"
    if variant.site != RESIDUAL:
        raise CapError(
            f"The site {variant.site} is not offered by {which}, whose blocks are run whole. "
            "Leave --site out, to pool the residual stream."
        )
    if variant.positions == "original" and not model.native.takes_positions:
        raise CapError(f"{which} cannot be told its tokens' positions. Leave --positions out.")
