"""Which heads and MLPs carry a span into its last token.

From a chosen layer on, all of the span but its last token is hidden, so that whatever the later
blocks learn of the span must be in that token. Each earlier head is then stopped, alone, from
reading the span's other tokens at the last one.
"""

from collections.abc import Iterator

from cap_core.base.errors import CapError
from cap_core.engine.edits import CutHeads, Edit, Hide, ReplaceMlp
from cap_core.engine.reads import Answer, Ids, MlpOutputs
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.inside.decoders import encode, token_limit
from cap_core.inside.merges import N_PREDICTIONS, continued, merge_layers
from cap_core.inside.options import SMALL_CHANGE, HeadsOptions
from cap_core.inside.results import HeadChange, Heads, MlpChange
from cap_core.inside.spans import GivenSpan, token_span
from cap_core.models.language_model import LanguageModel
from cap_core.text.target_spacing import AS_TYPED
from cap_core.text.tokens import Tokens
from cap_core.text.words import continues_word, is_inside_word


def find_heads(
    model: LanguageModel, prompt: str, span: GivenSpan, options: HeadsOptions | None = None
) -> Heads:
    *_, heads = scan_heads(model, prompt, span, options)
    return heads


def scan_heads(
    model: LanguageModel, prompt: str, span: GivenSpan, options: HeadsOptions | None = None
) -> Iterator[Heads]:
    """First the answer with no head and with every head cut, and then one more block each time."""
    options = options or HeadsOptions()
    tokens = encode(model, prompt, "prompt", room=N_PREDICTIONS)
    found = token_span(tokens, span)
    others, last = tuple(found.positions[:-1]), found.positions[-1]
    if not others:
        raise CapError(
            f"The span {found.text[:40]!r} is a single token, so there is nothing to carry into "
            "it. Choose several words, or a longer word."
        )
    engine = Engine(model, keep=[tokens.ids])
    engine.check([Hide(0, others)])
    target, layer = _answer_and_layer(model, tokens, others, options)
    answer = Answer(target)
    every_head = tuple(range(model.n_heads))
    hiding: tuple[Edit, ...] = (Hide(layer, others),) if layer < model.n_layers else ()

    def run(*edits: Edit) -> Run:
        return Run(tokens.ids, (*edits, *hiding), (answer,))

    all_cut = run(*(CutHeads(block, every_head, (last,), others) for block in range(layer)))
    mlp_reads = [MlpOutputs(block, (last,)) for block in range(layer)]
    [unhidden], [uncut], [cut, *cut_mlps] = engine.run(
        [Run(tokens.ids, (), (answer,)), run(), all_cut._replace(reads=(answer, *mlp_reads))]
    )
    all_cut_change = cut.log_probability - uncut.log_probability
    result = Heads(
        model=model.info.name,
        n_layers=model.n_layers,
        notes=(*found.notes, *_notes(prompt, options.answer or "", all_cut_change)),
        prompt=prompt,
        span=found.text,
        characters=found.characters,
        answer=options.answer or model.tokenizer.decode(*target),
        layer=layer,
        unhidden_log_probability=unhidden.log_probability,
        uncut_log_probability=uncut.log_probability,
        all_cut_log_probability=cut.log_probability,
        all_cut_change=all_cut_change,
        heads=(),
        mlps=(),
    )
    yield result

    for block, [cut_mlp] in enumerate(cut_mlps):
        runs = [run(CutHeads(block, (head,), (last,), others)) for head in every_head]
        scores = engine.run([*runs, run(ReplaceMlp(block, last, cut_mlp))])
        *by_head, by_mlp = (score.log_probability - uncut.log_probability for (score,) in scores)
        heads = [HeadChange(layer=block, head=n, change=change) for n, change in enumerate(by_head)]
        mlp = MlpChange(layer=block, change=by_mlp)
        more = {"heads": (*result.heads, *heads), "mlps": (*result.mlps, mlp)}
        result = result.model_copy(update=more)
        yield result


def _answer_and_layer(
    model: LanguageModel, tokens: Tokens, others: tuple[int, ...], options: HeadsOptions
) -> tuple[Ids, int]:
    """Those that were chosen, or else the model's next word and the span's merge layer."""
    n_layers = model.n_layers
    if options.layer is not None and options.layer > n_layers:
        raise CapError(f"Layer {options.layer} is out of range. Choose from 1 to {n_layers}.")
    target = _typed_answer(model, tokens, options.answer) if options.answer else None
    if target and options.layer:
        return target, options.layer
    ids = continued(model, tokens.ids)
    layer = options.layer or max(1, *merge_layers(model, [(ids, at) for at in others]))
    return target or _first_word(model, ids[len(tokens) :]), layer


def _typed_answer(model: LanguageModel, tokens: Tokens, answer: str) -> Ids:
    [target] = model.tokenizer.target_ids([tokens.text], [answer], AS_TYPED, any_length=True)
    if not target:
        raise CapError(f"The answer {answer[:40]!r} adds no token to the prompt. Give another.")
    n_tokens = len(tokens.offsets) + len(target)
    if n_tokens > (limit := token_limit(model)):
        raise CapError(
            f"The prompt and its answer have {n_tokens:,} tokens, and the limit is {limit}. "
            "Shorten them."
        )
    return target


def _first_word(model: LanguageModel, written: Ids) -> Ids:
    """With any punctuation before it, which by itself says little of a span."""
    for length in range(1, len(written)):
        text, longer = (model.tokenizer.decode(*written[:n]) for n in (length, length + 1))
        if any(map(str.isalnum, text)) and not continues_word(text, longer):
            return written[:length]
    return written


def _notes(prompt: str, answer: str, all_cut_change: float) -> Iterator[str]:
    if is_inside_word(prompt, answer):
        word = prompt.split()[-1] + answer.split()[0]
        yield (
            f"The answer has no space before it, so it was scored as the end of {word[-40:]!r}. "
            "If it is a new word, begin it with a space."
        )
    if abs(all_cut_change) < SMALL_CHANGE:
        yield (
            f"Cutting every head changes this answer by only {all_cut_change:+.2f}, so it shows "
            "little of how the span is joined. Choose an answer that needs the whole span, or a "
            "lower layer."
        )
