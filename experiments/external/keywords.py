"""Print YAKE's 1- to 3-grams, best first: python keywords.py LANGUAGE FILE...

The files are joined into one text. Deduplication is off, since it is quadratic in the list's
length and removes the inflected forms that ACTER counts as terms.
"""

import sys
from pathlib import Path

from yake import KeywordExtractor

MAX_KEYWORD_COUNT = 20_000

if __name__ == "__main__":
    language, *paths = sys.argv[1:]
    text = "\n\n".join(Path(path).read_text("utf-8") for path in paths)
    extractor = KeywordExtractor(lan=language, n=3, top=MAX_KEYWORD_COUNT, dedup_lim=1.0)
    for keyword, _ in extractor.extract_keywords(text):
        print(keyword)
