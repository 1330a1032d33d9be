"""CAP done the slow way, with Transformers' own forward pass and hooks, and NumPy."""

import inspect

import numpy as np
import torch
import transformers

BY_HAND = {
    "max": lambda rows: rows.max(0),
    "mean": lambda rows: rows.mean(0),
    "sum": lambda rows: rows.sum(0),
    "last": lambda rows: rows[-1],
    "first": lambda rows: rows[0],
}
_LLAMA = ("layers", "self_attn", "self_attn.o_proj", "mlp.down_proj", "self_attn.o_proj", "mlp")
# The blocks; attention; what reads the heads, and the hidden layer; what is added to the stream.
PARTS = {
    "gpt2": ("h", "attn", "attn.c_proj", "mlp.c_proj", "attn.c_proj", "mlp"),
    "gpt_neox": (
        *("layers", "attention", "attention.dense"),
        *("mlp.dense_4h_to_h", "attention.dense", "mlp"),
    ),
    "gemma2": (*_LLAMA[:4], "post_attention_layernorm", "post_feedforward_layernorm"),
}


def pool_by_hand(vectors, spans, protocol, norm_preserving=False):
    """``[token, ...]`` → ``[span, ...]``."""
    pooled = []
    for rows in (vectors[a:b].detach().numpy() for a, b in spans):
        pooled.append(BY_HAND[protocol](rows))
        if norm_preserving:
            wanted = np.mean([np.linalg.norm(row) for row in rows])
            pooled[-1] = pooled[-1] * wanted / np.linalg.norm(pooled[-1])
    return torch.tensor(np.stack(pooled))


def plain_model(name):
    return transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, attn_implementation="eager"
    ).requires_grad_(False)


def _parts(model):
    blocks, *names = PARTS.get(model.config.model_type, _LLAMA)
    return getattr(model.base_model, blocks), names


def run(model, length, edits, ids=None, positions=None):
    """The last logits. ``edits`` are (module, "in" or "out", function of that tensor)."""
    handles = []
    for module, side, edit in edits:
        if side == "in":
            hook = module.register_forward_pre_hook(lambda _, x, e=edit: (e(x[0][0])[None], *x[1:]))
        else:
            hook = module.register_forward_hook(lambda _, x, y, e=edit: e(y[0])[None])
        handles.append(hook)
    output = model(
        torch.tensor([ids or [0] * length]),
        # With a mask given, a gap in the positions is not read as the start of another sequence.
        attention_mask=torch.ones(1, length, dtype=torch.long),
        position_ids=torch.tensor([positions or list(range(length))]),
        output_attentions=True,
    )
    for handle in handles:
        handle.remove()
    return output


def pooled_logits(model, ids, spans, layer, protocol, variant):
    """Record the unpooled block, then run a shorter input with its parts overwritten."""
    blocks, (_, reads_heads, reads_hidden, adds_attention, adds_mlp) = _parts(model)
    block, seen = blocks[layer], {}
    part = block.get_submodule

    def keep(name):
        return lambda tensor: seen.setdefault(name, tensor)

    clean = run(
        model,
        len(ids),
        [
            (block, "in", keep("stream")),
            (part(adds_attention), "out", keep("attention")),
            (part(reads_hidden), "in", keep("hidden")),
            (part(adds_mlp), "out", keep("mlp")),
        ],
        ids,
    )

    def pool(tensor):
        return pool_by_hand(tensor, spans, protocol, variant.norm_preserving)

    sizes = torch.tensor([b - a if variant.broadcast else 1 for a, b in spans])

    def put(module, side, pooled):
        return module, side, lambda _: pooled.repeat_interleave(sizes, 0)

    stream, attention, mlp = seen["stream"], seen["attention"], seen["mlp"]
    edits = [put(block, "in", pool(stream))]
    if variant.site.startswith("mlp"):
        edits = [
            put(block, "in", pool(stream + attention)),
            put(part(adds_attention), "out", 0 * pool(attention)),
            put(part(adds_mlp), "out", pool(mlp))
            if variant.site == "mlp-output"
            else put(part(reads_hidden), "in", pool(seen["hidden"])),
        ]
    if variant.site.startswith("attention") and model.config.model_type == "gpt_neox":
        edits = [put(block, "in", pool(stream + mlp)), put(part(adds_mlp), "out", 0 * pool(mlp))]
    if variant.site == "attention-output":
        edits.append(put(part(adds_attention), "out", pool(attention)))
    if variant.site == "attention-pattern":
        pattern = clean.attentions[layer][0].numpy()
        reduce = BY_HAND[protocol]
        by_query = pattern.transpose(1, 2, 0)  # queries are pooled first, and then keys
        small = [[reduce(reduce(by_query[a:b, c:d])) for c, d in spans] for a, b in spans]
        values = _values(model, ids, layer)
        mixed = torch.einsum(
            "qkh,khw->qhw", torch.tensor(np.array(small)), _wide(model, pool(values))
        )
        edits.append(put(part(reads_heads), "in", mixed.flatten(1)))
    kept = variant.positions == "original" and not variant.broadcast
    positions = [end - 1 for _, end in spans] if kept else None
    return run(model, int(sizes.sum()), edits, positions=positions).logits[0, -1]


def _values(model, ids, layer):
    """``[token, head, width]``, from a cache that keeps every position."""
    cache = transformers.DynamicCache()
    model(torch.tensor([ids]), past_key_values=cache, use_cache=True)
    return cache.layers[layer].values[0].transpose(0, 1)


def _wide(model, values):
    return values.repeat_interleave(model.config.num_attention_heads // values.shape[1], 1)


def blocks_of(model):
    """The first list of modules that is as long as the model has layers."""
    config = model.config if model.config.is_encoder_decoder else model.config.get_text_config()
    n_layers, parts = config.num_hidden_layers, model.named_modules()
    lists = (p for name, p in parts if isinstance(p, torch.nn.ModuleList) and "vis" not in name)
    return next(part for part in lists if len(part) == n_layers)


def with_two_hooks(model, ids, spans, layer, protocol, forced=()):
    """``[position, vocabulary]`` of any model. The ``forced`` tokens go to T5's decoder."""
    block, seen = blocks_of(model)[layer], []

    def logits(tokens, edit):
        def hook(_, args, kwargs):
            if args:
                return (edit(args[0]), *args[1:]), kwargs
            return args, kwargs | {"hidden_states": edit(kwargs["hidden_states"])}

        inputs = {"input_ids": torch.tensor([tokens])}
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        if model.config.is_encoder_decoder:
            start = model.config.decoder_start_token_id
            inputs["decoder_input_ids"] = torch.tensor([[start, *forced]])
        if "use_cache" in inspect.signature(model.forward).parameters:
            inputs["use_cache"] = False
        with block.register_forward_pre_hook(hook, with_kwargs=True), torch.no_grad():
            return model(**inputs).logits[0]

    logits(ids, lambda stream: seen.append(stream[0].clone()) or stream)
    return logits([9] * len(spans), lambda _: pool_by_hand(seen[0], spans, protocol)[None])
