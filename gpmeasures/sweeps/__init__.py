"""Hyperparameter sweeps: many runs on the same rows, with randomly sampled settings."""
