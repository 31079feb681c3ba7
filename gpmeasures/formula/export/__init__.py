"""Formulas as LaTeX, MathML and Python source."""
