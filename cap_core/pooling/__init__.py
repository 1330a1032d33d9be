"""Constituent-Aware Pooling: the protocols and the pooled forward pass."""
