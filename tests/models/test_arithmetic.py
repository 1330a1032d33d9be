"""A run's numbers do not depend on PyTorch's global settings, and leave them as they were."""

import json
import threading

import pytest
import torch

import cap_core
from cap_core.engine.scoring import measure
from cap_core.models.arithmetic import exact_inference

PROMPT = 'the knife_fight is a type of "'
BACKENDS = torch.backends
EXACT = ("ieee", "ieee", False, False)
SWITCHES = {
    "nothing": lambda: None,
    "allow_tf32": lambda: setattr(BACKENDS.cuda.matmul, "allow_tf32", True),
    "medium": lambda: torch.set_float32_matmul_precision("medium"),
    "one back end": lambda: setattr(BACKENDS.cuda.matmul, "fp32_precision", "tf32"),
    "all back ends": lambda: setattr(BACKENDS, "fp32_precision", "tf32"),
}


def settings():
    products = (back_end.matmul.fp32_precision for back_end in (BACKENDS.cuda, BACKENDS.mkldnn))
    return *products, BACKENDS.cudnn.enabled, BACKENDS.cuda.cudnn_sdp_enabled()


@pytest.fixture(autouse=True)
def pytorchs_defaults_afterwards():
    yield
    torch.set_float32_matmul_precision("highest")
    for back_end in (BACKENDS, BACKENDS.cuda.matmul, BACKENDS.mkldnn.matmul):
        back_end.fp32_precision = "none"


@pytest.mark.parametrize("switch", SWITCHES)
def test_tf32_and_cudnn_are_off_while_a_model_runs(tiny_folders, items_file, tmp_path, switch):
    SWITCHES[switch]()
    before, during = settings(), set()
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda *_: during.add(settings())
    ):
        model = cap_core.load_model(tiny_folders["llama"], device="cpu")
        cap_core.cap(model, PROMPT, layer=1, generate=2, states=True).states.lens(1)
        options = {"limit": 4, "all_items": True, "controls": True, "information": True}
        out = cap_core.sweep(model, items=items_file, layers=[1], out=tmp_path / "out", **options)
    assert during == {EXACT}
    assert settings() == before
    assert json.loads((out / "manifest.json").read_text())["model"]["tf32"] is False


def test_the_callers_own_switch_works_as_before_after_a_run_that_failed():
    fail = exact_inference()(lambda: 1 / 0)
    BACKENDS.fp32_precision = "tf32"
    with pytest.raises(ZeroDivisionError):
        fail()
    BACKENDS.fp32_precision = "ieee"
    assert BACKENDS.cuda.matmul.fp32_precision == "ieee"
    torch.set_float32_matmul_precision("high")
    with exact_inference():
        assert not BACKENDS.cuda.matmul.allow_tf32  # which raises if old and new settings differ
    assert BACKENDS.cuda.matmul.allow_tf32


def test_a_run_that_ends_does_not_switch_tf32_on_under_another():
    torch.set_float32_matmul_precision("high")
    before, started, may_end = settings(), threading.Event(), threading.Event()
    first = threading.Thread(target=exact_inference()(lambda: (started.set(), may_end.wait())))
    first.start()
    started.wait()
    with exact_inference():
        may_end.set()
        first.join()
        assert settings() == EXACT
    assert settings() == before


def test_autocast_changes_no_number(tiny_folders):
    def run():
        model = cap_core.load_model(tiny_folders["gpt2"], device="cpu")
        return bool(model.packed), cap_core.cap(model, PROMPT, layer=1, answer="fish")

    expected = run()
    with torch.autocast("cpu", torch.bfloat16):
        assert run() == expected
        assert torch.is_autocast_enabled("cpu")


def test_the_top_token_of_a_large_vocabulary_is_exact_and_the_first_of_a_tie():
    logits = torch.randn(3, 128_256, generator=torch.Generator().manual_seed(0))
    logits[0, 128_001] = logits[1, 50_257] = logits[2, [70_001, 90_003]] = 9
    with torch.autocast("cpu", torch.bfloat16):
        top, _, rank, kl = measure(logits, torch.tensor([50_257] * 3), [0, 0, 0])
    assert top.tolist() == [128_001, 50_257, 70_001]
    assert rank[1] == 1
    own = logits.double().log_softmax(-1)
    assert kl.tolist() == pytest.approx((own[0].exp() * (own[0] - own)).sum(-1), abs=1e-4)
