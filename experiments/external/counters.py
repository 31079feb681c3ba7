"""Run one peer of `count` or `compositionality`: python counters.py NAME FILE.

FILE is tokenised text with one sentence per line. Each counter counts the 1- to 3-grams (gensim:
1- and 2-grams), keeps those with a frequency of at least MIN_FREQUENCY, and writes no file.
"""

import os
import sys
import tempfile
from collections.abc import Iterator

MIN_FREQUENCY = 3


# Each peer is imported in its function, so that a process loads and times only one.


def iter_sentences(path: str) -> Iterator[list[str]]:
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        for line in file:
            yield line.lower().split()


def count_with_nltk(path: str) -> int:
    from nltk import FreqDist, everygrams

    counts = FreqDist(ngram for words in iter_sentences(path) for ngram in everygrams(words, 1, 3))
    return sum(count >= MIN_FREQUENCY for count in counts.values())


def train_word2vec(path: str) -> int:
    """Train one CBOW epoch on all cores, with gensim's fastest input mode."""
    from gensim.models import Word2Vec

    return len(Word2Vec(corpus_file=path, epochs=1, workers=os.cpu_count()).wv)


def count_with_colibri(path: str) -> int:
    import colibricore

    with tempfile.TemporaryDirectory() as directory:
        encoder = colibricore.ClassEncoder()
        encoder.build(path)
        encoder.encodefile(path, f"{directory}/corpus.dat")
        model = colibricore.UnindexedPatternModel()
        options = colibricore.PatternModelOptions(mintokens=MIN_FREQUENCY, maxlength=3)
        model.train(f"{directory}/corpus.dat", options)
    return len(model)


def count_with_gensim(path: str) -> int:
    from gensim.models.phrases import Phrases

    return len(Phrases(iter_sentences(path), min_count=MIN_FREQUENCY).vocab)


PEERS = {
    "nltk": count_with_nltk,
    "colibri": count_with_colibri,
    "gensim": count_with_gensim,
    "word2vec": train_word2vec,
}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](sys.argv[2]))
