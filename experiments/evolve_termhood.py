"""Evolve the built-in measures on all ACTER corpora. Writes gpmeasures/measures/termhood.json."""

import json

from acter import evolve_measure, list_corpora
from harness import ROOT, make_argument_parser

from gpmeasures.measures.termhood import DATA_FILE_NAME, TERMHOOD_SUMMARIES

if __name__ == "__main__":
    corpora = list_corpora(make_argument_parser(__doc__).parse_args().data)
    measures = {name: evolve_measure(corpora, name) for name in TERMHOOD_SUMMARIES}
    entries = {
        name: {"formula": measure.text, "threshold": measure.threshold}
        for name, measure in measures.items()
    }
    text = json.dumps(entries, indent=2)
    (ROOT / "gpmeasures" / "measures" / DATA_FILE_NAME).write_text(f"{text}\n", encoding="utf-8")
    print(text)
