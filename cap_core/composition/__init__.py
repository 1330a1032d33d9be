"""Local composition: predicting a phrase's vector from those of its two children."""
