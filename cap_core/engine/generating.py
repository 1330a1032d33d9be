"""Greedy text after a prompt, with and without pooling."""

from cap_core.base.errors import CapError
from cap_core.engine.engines import final_states
from cap_core.engine.runs import PooledRun, Prompt
from cap_core.engine.variants import Variant
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids


def greedy_text(
    model: LanguageModel, ids: Ids, n_tokens: int, run: PooledRun | None, variant: Variant
) -> str:
    """New tokens are never pooled. The text stops early where the model ends it."""
    if model.kind == "masked":
        raise CapError("A masked model fills one blank, and writes no text. Leave --generate out.")
    model.tokenizer.check_length(len(ids) + n_tokens - 1, "prompt with its new text")
    written: Ids = ()
    while len(written) < n_tokens:
        prompt = Prompt(ids, (written,) if written else ())
        state = final_states(model, [prompt], [run] if run else [], variant)[-1:]
        if (token := int(model.logits(state).argmax())) in model.tokenizer.end_ids:
            break
        written += (token,)
    text = model.tokenizer.decode(*written)
    return text if model.kind == "causal" else text.lstrip()
