"""The three instruments done the slow way: one plain forward pass with hooks for every number."""

import torch

_PARTS = {"gpt2": ("h", "attn"), "gpt_neox": ("layers", "attention")}


def _blocks(model):
    """Each block, with its attention."""
    blocks, attention = _PARTS.get(model.config.model_type, ("layers", "self_attn"))
    return [(block, getattr(block, attention)) for block in getattr(model.base_model, blocks)]


def forward(model, ids, blocked=(), patch=None, mlp=None):
    """Log-probabilities, the stream entering each block, and the output of each MLP.

    Args:
        blocked: (block, heads, queries, keys), the last three as indices or slices.
        patch: (block, position, vector), for the stream. ``mlp`` is the same for an MLP's output.
    """
    handles, streams, mlps = [], [], []
    for number, (block, attention) in enumerate(_blocks(model)):

        def enter(_, args, number=number):
            stream = args[0].clone()
            if patch and patch[0] == number:
                stream[0, patch[1]] = patch[2]
            streams.append(stream[0])
            return (stream, *args[1:])

        def attend(_, args, kwargs, number=number):
            mask = kwargs["attention_mask"].repeat(1, model.config.num_attention_heads, 1, 1)
            for block_number, heads, queries, keys in blocked:
                if block_number == number:
                    mask[0, heads, queries, keys] = torch.finfo(mask.dtype).min
            return args, kwargs | {"attention_mask": mask}

        def leave_mlp(_, args, output, number=number):
            output = output.clone()
            if mlp and mlp[0] == number:
                output[0, mlp[1]] = mlp[2]
            mlps.append(output[0].clone())
            return output

        handles += [
            block.register_forward_pre_hook(enter),
            attention.register_forward_pre_hook(attend, with_kwargs=True),
            block.mlp.register_forward_hook(leave_mlp),
        ]
    logits = model(torch.tensor([list(ids)]), use_cache=False).logits[0]
    for handle in handles:
        handle.remove()
    return logits.log_softmax(-1), streams, mlps


def greedy(model, ids, n_tokens, patch=None):
    written = []
    for _ in range(n_tokens):
        written.append(int(forward(model, [*ids, *written], patch=patch)[0][-1].argmax()))
    return written


def log_probability(model, ids, answer, **edits):
    found = forward(model, [*ids, *answer], **edits)[0]
    return sum(float(found[len(ids) - 1 + n, token]) for n, token in enumerate(answer))


def hiding(model, positions, layer):
    blocks = range(layer, len(_blocks(model)))
    return [(block, slice(None), slice(at + 1, None), at) for block in blocks for at in positions]


def hiding_costs(model, ids):
    """For each token but the start token and the last, the cost of hiding it from each block on."""
    longer = [*ids, *greedy(model, ids, 5)]
    unhidden = forward(model, longer)[0]

    def cost(at, layer):
        hidden = forward(model, longer, hiding(model, [at], layer))[0]
        kl = (unhidden.exp() * (unhidden - hidden)).sum(-1)
        return float(kl[at + 2 : at + 7].mean())

    layers = range(len(_blocks(model)))
    return [[cost(at, layer) for layer in layers] for at in range(1, len(ids) - 1)]


def head_changes(model, ids, span, answer, layer):
    """Uncut, and the changes from cutting all heads, each head and each MLP."""
    *others, last = span
    hidden = hiding(model, others, layer)
    uncut = log_probability(model, ids, answer, blocked=hidden)

    def change(cuts=(), mlp=None):
        return log_probability(model, ids, answer, blocked=[*hidden, *cuts], mlp=mlp) - uncut

    all_cuts = [(block, slice(None), last, others) for block in range(layer)]
    cut_mlps = forward(model, ids, [*hidden, *all_cuts])[2]
    heads = {
        (block, head): change([(block, head, last, others)])
        for block in range(layer)
        for head in range(model.config.num_attention_heads)
    }
    mlps = [change(mlp=(block, last, cut_mlps[block][last])) for block in range(layer)]
    return uncut, change(all_cuts), heads, mlps
