"""The built-in evolved measures, which rank candidates of all lengths as terms of a domain.

experiments/termhood.py writes their formulas and thresholds. Stored runs refer to them by name, so
a released formula must not change: a retrained one needs a new name.
"""

import json
from importlib import resources
from typing import NamedTuple

TERMHOOD = "termhood"
EMBEDDING_TERMHOOD = "termhood-embeddings"
CORPUS_TERMHOOD = "termhood-corpus"
#: In descending order of quality, which is also that of the inputs that they need.
TERMHOOD_SUMMARIES = {
    EMBEDDING_TERMHOOD: "termhood with similarity to the domain",
    TERMHOOD: "evolved measure of how likely a candidate is a term of the domain",
    CORPUS_TERMHOOD: "termhood without general-language frequencies",
}
DATA_FILE_NAME = "termhood.json"


class TermhoodMeasure(NamedTuple):
    """A formula that reads no count column and so suits any length, and its threshold."""

    text: str
    threshold: float


TERMHOOD_MEASURES = {
    name: TermhoodMeasure(entry["formula"], entry["threshold"])
    for name, entry in json.loads(resources.read_text(__name__, DATA_FILE_NAME)).items()
}
