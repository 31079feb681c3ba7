"""Synthetic tables, and settings for short runs."""

import numpy as np
import pandas as pd

from gpmeasures import score
from gpmeasures.dataset.schema import (
    LETTERS,
    compute_ngram_lengths,
    get_count_column_name,
    get_ngram_counts,
    list_spans,
)

NOISY_RULE = "ln(f_ab) - 0.5 * ln(f_a) + if(pos_b == NOUN, 1.5, 0)"
FAST_SETTINGS = {"population": 20, "generations": 6, "runs": 2, "sum_steps": 12}
FAST_OPTIONS = [
    "--jobs=1",
    *(f"--{name.replace('_', '-')}={value}" for name, value in FAST_SETTINGS.items()),
]


def make_synthetic_table(row_count=400, length=2, seed=0, rule=None):
    """Return a table of consistent counts and tags.

    The top 30% of the rows by `rule(table)` are positive; without `rule`, a random 30% are.
    """
    generator = np.random.default_rng(seed)
    last_word_ids = generator.integers(max(1, row_count // 3), size=row_count)
    prefix = " ".join(["w{0}"] * (length - 1))
    table = pd.DataFrame(
        {"ngram": [f"{prefix.format(i)} end{word_id}" for i, word_id in enumerate(last_word_ids)]}
    )
    for start, stop in reversed(list_spans(length)):
        containing_columns = [
            get_count_column_name(a, b) for a, b in list_spans(length) if a <= start and stop <= b
        ]
        minimum = (
            table[[name for name in containing_columns if name in table]]
            .max(axis="columns")
            .fillna(1)
        )
        excess = np.exp(generator.uniform(0, 8 if stop - start == 1 else 3, row_count))
        table[get_count_column_name(start, stop)] = (minimum + excess).astype(int)
    table["N"] = 1_000_000
    for letter in LETTERS[:length]:
        table[f"pos_{letter}"] = generator.choice(["NOUN", "ADJ", "ADP"], row_count)
    scores = rule(table) if rule else generator.random(row_count)
    table["label"] = (scores > np.quantile(scores, 0.7)).astype(int)
    return table


def make_mixed_table(lengths=(1, 2, 3), row_count=150, seed=0):
    """Return rows whose labels follow frequency, `nested` and length, with shared last words."""
    parts = []
    for length in lengths:
        rows = make_synthetic_table(row_count, length, seed + length)
        if length == 1:
            rows["ngram"] = [f"end{index}" for index in range(row_count)]
            rows["f_a"] = 1 + rows["f_a"] % 20
        parts.append(rows)
    table = pd.concat(parts, ignore_index=True)
    generator = np.random.default_rng(seed)
    table["nested"] = generator.random(len(table))
    signal = (
        np.log(get_ngram_counts(table)) - 3 * table["nested"] - compute_ngram_lengths(table) / 2
    )
    signal += generator.logistic(size=len(table)) / 10
    return table.assign(label=(signal > signal.quantile(0.65)).astype(int))


def make_noisy_table(row_count, seed=0):
    """Return a table whose labels follow NOISY_RULE with logistic noise."""
    noise = np.random.default_rng(seed + 99).logistic(size=row_count) / 2
    return make_synthetic_table(
        row_count, seed=seed, rule=lambda table: score(table, NOISY_RULE).to_numpy() + noise
    )


def compute_count_ratio(table):
    """Return scores that no classic measure approximates."""
    return table.f_a / table.f_b


def get_reproducible_state(run):
    """Return the parts of `run` that must be reproducible, which excludes timings."""
    return run.selections, {
        name: (
            state.population,
            state.front,
            state.history,
            state.stall_count,
            state.statistics[:2],
        )
        for name, state in run.states.items()
    }
