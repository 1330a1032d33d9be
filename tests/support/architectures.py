"""A tiny model of any architecture that Transformers has, made by shrinking its default config."""

import copy

import torch
import transformers

from cap_core.models.kinds import AUTO_CLASSES, kind_of

N_LAYERS, VOCABULARY = 4, 400
_DEPTHS = "num_hidden_layers n_layer n_layers num_layers decoder_layers num_decoder_layers depth"
_SIZES = {
    32: "hidden_size n_embd d_model dim emb_dim embed_dim word_embed_proj_dim embedding_size "
    "attention_hidden_size lru_width",
    4: "num_attention_heads n_head n_heads num_heads decoder_attention_heads num_key_value_heads "
    "num_experts num_local_experts n_routed_experts moe_num_experts qk_rope_head_dim rotary_dim "
    "linear_num_key_heads linear_num_value_heads mamba_d_state state_size",
    8: "head_dim d_kv kv_channels v_head_dim kv_lora_rank q_lora_rank linear_key_head_dim "
    "linear_value_head_dim mamba_n_heads mamba_d_head chunk_size mamba_chunk_size",
    48: "intermediate_size n_inner ffn_dim d_ff dff hidden_dim decoder_ffn_dim ffn_hidden_size "
    "moe_intermediate_size shared_expert_intermediate_size shared_intermediate_size",
    3: "sliding_window window_size",
    2: "num_experts_per_tok moe_k moe_topk",
    1: "n_group topk_group first_k_dense_replace pad_token_id",
    64: "max_position_embeddings n_positions max_seq_len",
    0: "bos_token_id eos_token_id decoder_start_token_id",
    VOCABULARY: "vocab_size",
    0.3: "initializer_range init_std",  # with the default, every input gives nearly the same output
}
_SMALL = {name: size for size, names in _SIZES.items() for name in names.split()}
_SMALL |= dict.fromkeys(_DEPTHS.split(), N_LAYERS)
_LATENT = {"qk_nope_head_dim": 4, "head_dim": 4, "qk_head_dim": 8}
_OWN = {
    "gpt_neo": {"attention_types": [[["global", "local"], 2]]},
    "modernbert": {"local_attention": 4, "global_attn_every_n_layers": 2},
    "mamba2": {"num_heads": 8, "n_groups": 1},
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1},
    "gemma3n_text": {"num_kv_shared_layers": 0, "vocab_size_per_layer_input": VOCABULARY},
    "gemma4_text": {"vocab_size_per_layer_input": VOCABULARY},
    "t5": {"decoder_start_token_id": 0},
}


def _shrunk(default):
    small = {name: size for name, size in _SMALL.items() if name in default}
    if "qk_nope_head_dim" in default:
        small |= {name: size for name, size in _LATENT.items() if name in default}
    n_layers = next((default[name] for name in _DEPTHS.split() if default.get(name)), 0)
    for name, value in default.items():
        if isinstance(value, list) and len(value) == n_layers:  # one entry for each layer
            small[name] = [*value[: N_LAYERS - 1], value[-1]]
        elif name in ("text_config", "vision_config") and value:
            small[name] = value | _shrunk(value)
    return small | _OWN.get(default.get("model_type"), {})


def config_of(model_type):
    kind = transformers.CONFIG_MAPPING[model_type]
    return kind(**_shrunk(kind().to_dict()))


def build(model_type, grouped=False):
    """If ``grouped``, and the family allows it, two heads share their keys and values."""
    config = config_of(model_type)
    if grouped and "num_key_value_heads" in config.to_dict():
        config.num_key_value_heads = 2
    auto = AUTO_CLASSES[kind_of(model_type, config)]
    with torch.device("meta"):
        if auto.from_config(copy.deepcopy(config)).num_parameters() > 1.5e7:
            raise ValueError("its config has sizes that were not shrunk")
    torch.manual_seed(0)
    model = auto.from_config(config, dtype=torch.float32).eval().requires_grad_(False)
    for weight in model.parameters():
        if weight.dim() == 1:  # norms and biases start out all alike, which would hide a mix-up
            weight.data += 0.2 * torch.randn_like(weight)
    return model
