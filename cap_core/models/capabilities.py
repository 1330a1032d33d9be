"""Find out at load, by running a few tokens, how a model can be pooled, or why it cannot."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from cap_core.base.errors import CapError, is_out_of_memory
from cap_core.models.arithmetic import exact_inference
from cap_core.models.attention import Attention, HeadInputs
from cap_core.models.families import FAMILIES
from cap_core.models.hardware import input_device
from cap_core.models.layout import Layout, PackedRow
from cap_core.models.native import Native, Stack, call_model, with_acts
from cap_core.models.output_head import OutputHead
from cap_core.models.packed import ByParts, Packed
from cap_core.models.stand_ins import BlockCall
from cap_core.models.whole_blocks import WholeBlocks
from cap_core.text.prompts import Kind

_N_TOKENS = 6


def trial_ids(module: Any, n_tokens: int = _N_TOKENS) -> Tensor:
    """``[1, token]``. The first ids of a vocabulary are often special, and are passed over."""
    size = module.config.get_text_config().vocab_size
    return (torch.arange(n_tokens, device=input_device(module))[None] * 5 + 11) % min(size, 101)


def agree(logits: Tensor, expected: Tensor, dtypes: set[torch.dtype]) -> bool:
    """Whether two sets of logits differ by rounding alone, which grows with the largest."""
    share = 2e-4 if dtypes == {torch.float32} else 1e-1
    expected = expected.float().cpu()
    used = expected > -1e4  # some models rule tokens out with an enormous logit
    gap = (logits.float().cpu() - expected)[used].abs().max()
    return bool(gap <= share * expected[used].abs().max())


@exact_inference()
def native_for(name: str, module: Any, kind: Kind) -> Native:
    def refusal(reason: str) -> CapError:
        family = module.config.model_type
        return CapError(f"{name} ({family}) cannot be pooled: {reason}. Choose another model.")

    ids, alike = trial_ids(module), partial(agree, dtypes={module.dtype})
    try:
        expected = call_model(module, ids)
    except Exception as error:  # each family raises its own kind
        if is_out_of_memory(error):
            raise
        raise refusal(f"it does not run on text alone ({str(error)[:100]})") from None
    stacks = [found for path in block_lists(module) if (found := _stack(module, path, ids))]
    n_needed = 2 if kind == "encoder-decoder" else 1
    if len(stacks) < n_needed:
        raise refusal("it does not pass one vector for each token through one list of blocks")
    pooled, shape = stacks[0]
    answering, _ = stacks[n_needed - 1]
    native = Native(module, pooled, answering, shape, head=_own_head(module))

    n = native.n_layers
    layers = {0, min(1, n - 1), n // 2, max(n - 2, 0), n - 1}
    entering: dict[int, Tensor] = {}

    def keep(number: int, stream: Tensor, call: BlockCall) -> Any:
        entering[number] = stream.flatten(2).to(ids.device, copy=True)
        return call(stream)

    final = native.run(ids, act=keep)
    if not _holds(lambda: alike(native.logits(final), expected)):
        raise refusal("its answer is not computed from its last block's output alone")
    if kind == "causal":
        other = torch.cat([ids[:, :-2], ids[:, :2]], 1)
        if not alike(call_model(module, other)[:, :-2], expected[:, :-2]):
            raise refusal("it lets a token see later ones, but has no mask to be read at")

    def resumes(way: Native) -> bool:
        ends = torch.cat([way.run(entering[layer], layer) for layer in layers])
        return alike(way.logits(ends), expected.expand(len(layers), -1, -1))

    for n_run_anyway in (0, 1, n):
        if _holds(partial(resumes, way := replace(native, n_run_anyway=n_run_anyway))):
            return way
    raise refusal(
        "its later blocks also read the tokens themselves, or what earlier blocks made of them, "
        "so pooling would leave the separate tokens in view"
    )


@exact_inference()
def packed_for(native: Native, kind: Kind, max_tokens: int) -> Packed | None:
    """The fast way to run the model, if it has one and that equals the model's own.

    That is part by part for the families that families.py describes, and else block by block.
    """
    module = native.module
    if family := FAMILIES.get(module.config.model_type):
        head = next(iter(native.head.values()), module.get_output_embeddings())
        by_parts = ByParts(module, family, head)
        window = getattr(module.config, "sliding_window", None) or max_tokens
        length = min(_N_TOKENS + (window if window < max_tokens else 0), max_tokens)
        return by_parts if _holds(partial(_equals_native, by_parts, native, length)) else None
    if kind != "causal" or native.n_run_anyway or not native.takes_positions:
        return None
    if not _holds(lambda: _equals_native(WholeBlocks(native, max_tokens), native, _N_TOKENS)):
        return None
    return WholeBlocks(native, max_tokens)


def _equals_native(packed: Packed, native: Native, length: int) -> bool:
    ids = trial_ids(native.module, length)
    positions = torch.arange(length, device=ids.device)
    layout = Layout([PackedRow(tuple(range(length)), length)], ids.device)

    def attend(attention: Attention, heads: HeadInputs) -> Tensor:
        return attention.results(heads, layout.buckets)

    stream, placed = packed.embed(ids[0], positions), packed.place(positions)
    for layer in range(native.n_layers):
        stream = packed.run_block(layer, stream, placed, attend)
    expected = native.logits(native.run(ids)[0, -_N_TOKENS:])
    return agree(packed.logits(stream[-_N_TOKENS:]), expected, {native.module.dtype})


@exact_inference()
def obeys_masks(native: Native, n_heads: int) -> bool:
    """Whether a decoder's attention can be edited through the masks that its blocks are given.

    A mask that blocks nothing must change nothing. And once a token is hidden from every head,
    later tokens must not depend on which it is, as they would through a recurrent layer.
    """
    ids = trial_ids(native.module).repeat(2, 1)
    ids[1, 1] = ids[1, -1]
    shape = (2, n_heads, _N_TOKENS, _N_TOKENS)
    nothing = torch.zeros(shape, dtype=torch.bool, device=ids.device)
    hidden = nothing.clone()
    hidden[..., 2:, 1] = True

    def later_tokens(blocked: Tensor) -> Tensor:
        def act(number: int, stream: Tensor, call: BlockCall) -> Any:
            return call.with_attention_blocked(blocked)(stream)

        return native.run(ids, act=act)[:, 2:].float()

    def obeys() -> bool:
        usual, (one, other) = native.run(ids)[:, 2:].float(), later_tokens(hidden)
        leaks = (one - other).norm() > 1e-3 * (usual[0] - usual[1]).norm()
        return agree(later_tokens(nothing), usual, {native.module.dtype}) and not leaks

    return _holds(obeys)


@exact_inference()
def check_mlps(native: Native) -> None:
    """Raise a ``CapError`` unless the output of every block's MLP can be replaced."""

    def act(number: int, stream: Tensor, call: BlockCall) -> Any:
        return call.with_mlp_changed(lambda output: output)(stream)

    native.run(trial_ids(native.module), act=act)


def block_lists(module: nn.Module) -> list[str]:
    """The paths of the outermost lists of modules that may be the blocks, an encoder's first."""
    config: Any = module.config
    config = config if config.is_encoder_decoder else config.get_text_config()
    names = ("num_hidden_layers", "num_decoder_layers", "decoder_layers", "num_layers")
    lengths = {getattr(config, name, None) for name in names}
    paths: list[str] = []
    for path, part in module.named_modules():
        fits = isinstance(part, nn.ModuleList) and len(part) in lengths
        if fits and not any(path.startswith(f"{outer}.") for outer in paths):
            paths.append(path)
    return paths


def _stack(module: Any, path: str, ids: Tensor) -> tuple[Stack, tuple[int, ...]] | None:
    """With the shape of a token's vector. None unless each block gets the stream once, in turn."""
    seen: list[tuple[int, torch.Size, int | None]] = []

    def watch(number: int, stream: Tensor, call: BlockCall) -> Any:
        output = call(stream)
        seen.append((number, stream.shape, None if isinstance(output, Tensor) else len(output) - 1))
        return output

    twin = with_acts(module, {path: watch})
    if not _holds(lambda: call_model(twin, ids, ids[:, 1:]) is not None) or not seen:
        return None
    numbers, shapes, n_extras = zip(*seen, strict=True)
    in_turn = list(numbers) == list(range(len(module.get_submodule(path))))
    if in_turn and len(set(shapes)) == 1 and shapes[0][:2] == ids.shape:
        return Stack(path, n_extras), tuple(shapes[0][2:])
    return None


def _own_head(module: Any) -> dict[str, nn.Module]:
    head = module.get_output_embeddings()
    paths = [path for path, part in module.named_modules() if part is head]
    return {path: OutputHead(head, module.dtype) for path in paths}


def _holds(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception as error:  # a model that is run in a way it cannot bear may raise anything
        if is_out_of_memory(error):
            raise
        return False
