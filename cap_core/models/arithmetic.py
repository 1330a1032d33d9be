"""Make PyTorch compute in the precision that was asked for, whatever else the program has set.

A notebook or a container image may have switched on TF32, which keeps 10 of float32's 23 bits in a
matrix product, or may call us under autocast. Either would change answers in silence.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch


class _SharedSettings:
    """PyTorch's settings belong to the process, and runs in several threads may overlap.

    So the first run to start changes them, and the last to end restores them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_runs = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._n_runs == 0:
                self._undo.enter_context(_without_tf32())
                self._undo.enter_context(_without_cudnn())
            self._n_runs += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._n_runs -= 1
            if self._n_runs == 0:
                self._undo.close()


_SETTINGS = _SharedSettings()


@contextmanager
def exact_arithmetic() -> Iterator[None]:
    """Switch off TF32, cuDNN and autocast, and restore them afterwards. Gradients still flow."""
    with _SETTINGS, ExitStack() as stack:
        for device_type in ("cpu", "cuda", "mps"):
            if torch.is_autocast_enabled(device_type):
                stack.enter_context(torch.autocast(device_type, enabled=False))
        yield


class exact_inference(torch.inference_mode):
    """``torch.inference_mode`` with ``exact_arithmetic``. Use it wherever a model is run.

    As the decorator of a generator, it holds only while the generator runs, not between its items.
    """

    def __enter__(self) -> None:
        self._exact = exact_arithmetic()
        self._exact.__enter__()
        super().__enter__()

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        self._exact.__exit__(None, None, None)


@contextmanager
def _without_tf32() -> Iterator[None]:
    """PyTorch has one overall setting and a newer one for each back end, and they must agree."""
    libraries: list[Any] = [torch.backends.cuda, torch.backends.mkldnn]
    back_ends = [library.matmul for library in libraries]
    precisions = [back_end.fp32_precision for back_end in back_ends]
    overall = "highest"
    with suppress(RuntimeError):  # it cannot be read once only the newer ones have been changed
        overall = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(overall)
        for back_end, precision in zip(back_ends, precisions, strict=True):
            # "none" follows torch.backends.fp32_precision. A back end that did so must do so again.
            back_end.fp32_precision = "none"
            if back_end.fp32_precision != precision:
                back_end.fp32_precision = precision


@contextmanager
def _without_cudnn() -> Iterator[None]:
    """Its attention plans anew for each shape of input, and a sweep has hundreds of shapes.

    Its convolutions, which a few families have, use TF32 by default.
    """
    enabled, attention = torch.backends.cudnn.enabled, torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cudnn.enabled = False
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = enabled
        torch.backends.cuda.enable_cudnn_sdp(attention)
