"""What the server runs: who may do what, the loaded models, and their queue."""
