"""Distributional spaces, and terminals that measure the compositionality of expressions."""
