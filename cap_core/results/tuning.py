"""A fine-tuned model's record is stored data too. It lives in ``models``, as loading needs it."""

from cap_core.models.provenance import read_tuning

__all__ = ["read_tuning"]
