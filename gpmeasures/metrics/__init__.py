"""Ranking metrics. Tied scores are treated alike, so no metric depends on the row order."""
