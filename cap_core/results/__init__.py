"""The stored format: manifests, and reading and writing results."""
