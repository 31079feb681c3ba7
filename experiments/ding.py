"""Convert the nouns of Ding's German-English dictionary: python ding.py FILE > TSV.

The Debian package trans-de-en installs the file as /usr/share/trans/de-en.
"""

import re
import sys
from pathlib import Path

import pandas as pd

_NOTES = re.compile(r"\{.*?\}|\[.*?\]|\(.*?\)|<.*?>|/[^/ ]+/")


def read_nouns(path: Path) -> pd.DataFrame:
    """Return (source, target) rows. In a line, "|" separates entries and ";" synonyms."""
    rows = []
    for line in path.read_text("utf-8").splitlines():
        german, _, english = line.partition(" :: ")
        for sources, targets in zip(german.split(" | "), english.split(" | "), strict=False):
            words = [
                _NOTES.sub("", synonym).strip()
                for synonym in sources.split(";")
                if re.search("{[mfn]}", synonym)
            ]
            translations = [synonym.strip() for synonym in _NOTES.sub("", targets).split(";")]
            rows += [
                (word, synonym)
                for word in words
                if word.isalpha()
                for synonym in translations
                if synonym
            ]
    return pd.DataFrame(rows, columns=["source", "target"])


if __name__ == "__main__":
    read_nouns(Path(sys.argv[1])).to_csv(sys.stdout, sep="\t", index=False)
