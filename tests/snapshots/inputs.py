"""Small inputs that the snapshot tests share."""

from functools import cache
from pathlib import Path

import pandas as pd

import gpmeasures

RELEASED_DIRECTORY = Path(__file__).parent / "released"
VERSION_1_DIRECTORY = Path(__file__).parents[1] / "formats" / "1"
SAMPLES_DIRECTORY = Path(__file__).parents[2] / "samples"
CORPUS = SAMPLES_DIRECTORY / "beekeeping.txt"
TERMS = SAMPLES_DIRECTORY / "beekeeping-terms.txt"
RATINGS = SAMPLES_DIRECTORY / "beekeeping-ratings.tsv"
DICTIONARY = SAMPLES_DIRECTORY / "beekeeping-dictionary.tsv"
GOLD = SAMPLES_DIRECTORY / "beekeeping-compounds.tsv"

OBJECTIVES = ["f1", "spearman", "top1"]
SMALL_SEARCH = {"runs": 1, "population": 20, "generations": 3, "sum_steps": 6, "max_size": 15}
SMALL_PLAN = {"runs": 2, "settings": SMALL_SEARCH | {"population": {"min": 10, "max": 40}}}
PARSED_SENTENCES = [
    "Bees/bee/NOUN/2/nsubj build/build/VERB/0/root new/new/ADJ/4/amod combs/comb/NOUN/2/obj",
    "The/the/DET/2/det queen/queen/NOUN/3/nsubj lays/lay/VERB/0/root eggs/egg/NOUN/3/obj",
    "Workers/worker/NOUN/2/nsubj built/build/VERB/0/root a/a/DET/5/det new/new/ADJ/5/amod "
    "comb/comb/NOUN/2/obj",
    "Old/old/ADJ/2/amod queens/queen/NOUN/3/nsubj lay/lay/VERB/0/root small/small/ADJ/5/amod "
    "eggs/egg/NOUN/3/obj",
    "Bees/bee/NOUN/2/nsubj build/build/VERB/0/root queen/queen/NOUN/4/compound "
    "cells/cell/NOUN/2/obj",
]


def write_conllu(path):
    lines = []
    for sentence in PARSED_SENTENCES:
        for index, token in enumerate(sentence.split(), 1):
            form, lemma, tag, head, relation = token.split("/")
            lines.append(f"{index}\t{form}\t{lemma}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")
    return path


def write_tagged_text(path):
    lines = [
        " ".join("{0}/{2}".format(*token.split("/")) for token in sentence.split())
        for sentence in PARSED_SENTENCES
    ]
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")
    return path


def read_stored_rows(objective):
    """Read the rows of a version 1 run, without its split columns."""
    rows = pd.read_parquet(VERSION_1_DIRECTORY / objective / "rows.parquet")
    return rows.drop(columns=rows.filter(like="run_split").columns)


@cache
def load_sample():
    return gpmeasures.sample_table().drop(columns="fold")


def select_trigrams(rows_per_label):
    return load_sample().groupby("label").sample(rows_per_label, random_state=0)


def select_bigrams(rows_per_label):
    """Take the first two words of the sample's trigrams, with the trigrams' labels."""
    table = load_sample()[["ngram", "label", "pos_a", "pos_b", "f_a", "f_b", "f_ab", "N"]]
    table = table.assign(ngram=table["ngram"].str.rsplit(n=1).str[0]).drop_duplicates("ngram")
    return table.groupby("label").sample(rows_per_label, random_state=0)


def select_two_lengths():
    bigrams = select_bigrams(25)
    return [bigrams, select_trigrams(25)[[*bigrams, "pos_c", "f_c", "f_bc", "f_abc"]]]


def format_options(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def summarize_run(run):
    """Return the formula, the front, and each split as one role code per row."""
    splits = run.rows.sort_values("ngram", kind="stable").filter(like="run_split")
    role_codes = {"training": "L", "validation": "V", "test": "T"}
    return {
        "formula": str(run.formula),
        "front": [[entry.size, entry.text] for entry in gpmeasures.inspect(run).front],
        "splits": {name: "".join(splits[name].map(role_codes)) for name in splits},
    }
