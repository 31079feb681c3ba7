"""The classic measures, their extension to n-grams, and fitted baselines."""
