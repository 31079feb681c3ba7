"""Regenerate the embedded sample table, which has statistics but no corpus sentences."""

import zlib

from harness import ROOT, make_argument_parser

import gpmeasures

if __name__ == "__main__":
    source = make_argument_parser(__doc__).parse_args().data / "wikipedia"
    table = gpmeasures.count(
        source / "tagged.vrt.xz", n=3, min_freq=5, lexicon=source / "wordnet.txt"
    ).drop(columns=["surface", "example"])
    table.insert(2, "fold", [zlib.crc32(ngram.split()[-1].encode()) % 5 for ngram in table.ngram])
    gpmeasures.write_table(table, ROOT / "gpmeasures/samples/wikipedia-trigrams.tsv")
    print(f"{len(table):,} trigrams, {table.label.sum():,} of them in WordNet")
