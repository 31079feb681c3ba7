"""The formula language: trees, parsing, printing, compiled evaluation and exports."""

from gpmeasures.formula.parser import parse
from gpmeasures.formula.tree import Formula

__all__ = ["Formula", "parse"]
