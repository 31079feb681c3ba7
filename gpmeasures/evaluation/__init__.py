"""Evaluation of an evolved formula against classic measures, on the same test rows."""
