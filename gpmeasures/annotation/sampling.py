"""Stratified sampling of candidates, and their assignment to annotators."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray, IntArray
from gpmeasures.dataset.schema import compute_ngram_lengths, get_ngram_counts, is_translation_table
from gpmeasures.dataset.terminals import TerminalReader, require_columns
from gpmeasures.errors import GpmeasuresError, check_range, warn
from gpmeasures.io.table_reader import TableSources, load_table, sample_table
from gpmeasures.io.table_writer import check_table_suffix, write_table
from gpmeasures.measures.catalogue import find_termhood_measure
from gpmeasures.measures.termhood import TERMHOOD_MEASURES
from gpmeasures.pipelines.ranker import Measure, Ranker

MAX_BANDS = 5
#: Each band but the highest contains this fraction of the rows that are in no lower band.
_BAND_FRACTION = 0.75
#: The last rank of each termhood stratum but the lowest, in multiples of the predicted term count.
_TERMHOOD_RANK_LIMITS = (1, 3, 9)
#: The relative quota of each termhood stratum. The lowest holds few terms, but a smaller quota
#: would give each of them a weight that dominates the weighted metrics.
_TERMHOOD_SHARES = (4, 3, 2, 1)
#: The minimum size of the highest termhood stratum of a sample whose size is not fixed.
_MIN_STRATUM_SIZE = 100


def sample(
    table: TableSources | None = None,
    size: int = 300,
    *,
    bands: int | None = None,
    measure: Measure | None = None,
    length: int | None = None,
    ratings: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Sample candidates for annotation. The sheet shows no count, score or existing label.

    Args:
        table: The candidate tables, as paths or data frames. Defaults to the embedded sample.
        size: The number of rows to sample.
        bands: The number of frequency bands and of score bands, from 1 to 5. If above 1, each
            stratum of length, frequency band and score band gets equally many rows. 1 draws a
            simple random sample. By default most rows are drawn where termhood is high, or as
            for 1 if the table lacks its terminals.
        measure: The measure that defines the score bands. Defaults to pmi, and for single words
            to termhood if the table has its terminals.
        length: The only n-gram length to sample. Defaults to all lengths.
        ratings: Whether the empty column is `rating` rather than `label`.
        seed: The random seed.

    Returns:
        The rows in random order, with their inclusion probabilities in the column `chance`.
    """
    check_range("size", size, 1)
    if bands is not None:
        check_range("bands", bands, 1, MAX_BANDS)
    check_range("seed", seed, 0)
    rows = select_unique_candidates(sample_table() if table is None else load_table(table), length)
    if size > len(rows):
        warn(f"there are only {len(rows):,} candidates, so the sheet has them all")
    termhood = find_termhood_measure(TerminalReader().list_optional_terminals(rows, 1))
    strata, shares = np.zeros(len(rows), np.int64), None
    if bands is None and termhood and not ratings and size >= len(_TERMHOOD_SHARES):
        scores = Ranker.from_measure(termhood).compute_scores(rows)
        strata = _assign_termhood_strata(scores, termhood, size)
        shares = np.take(_TERMHOOD_SHARES, np.unique(strata))
    elif bands and bands > 1:
        strata = compute_ngram_lengths(rows)
        for values in (get_ngram_counts(rows), _compute_band_scores(rows, measure, termhood)):
            strata = strata * MAX_BANDS + _assign_bands(values, strata, bands)
    _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    if size < len(sizes):
        raise GpmeasuresError(
            f"`size` is {size}, but there are {len(sizes)} strata; reduce `bands`"
        )
    quotas = _allocate_quotas(sizes, np.ones_like(sizes) if shares is None else shares, size)
    generator = np.random.default_rng(seed)
    samples = [
        generator.choice(np.flatnonzero(strata == stratum), quota, replace=False)
        for stratum, quota in enumerate(quotas)
    ]
    row_indexes = generator.permutation(np.concatenate(samples))
    sheet = rows.iloc[row_indexes].filter(["ngram", "surface", "example"]).reset_index(drop=True)
    column_index = len(sheet.columns) - 1 if "example" in sheet else len(sheet.columns)
    sheet.insert(column_index, "rating" if ratings else "label", "")
    return sheet.assign(chance=(quotas / sizes)[strata[row_indexes]])


def compute_sampling_rates(scores: FloatArray, measure_name: str) -> FloatArray:
    """Return each row's relative inclusion probability, given its score by a termhood measure."""
    strata = _assign_termhood_strata(scores, measure_name, _MIN_STRATUM_SIZE)
    return np.asarray(np.take(_TERMHOOD_SHARES, strata) / np.bincount(strata)[strata])


def select_unique_candidates(table: pd.DataFrame, length: int | None = None) -> pd.DataFrame:
    """Return the distinct n-grams with a positive count, in alphabetical order."""
    if is_translation_table(table):
        raise GpmeasuresError("translations are judged with the `sheet` option of compare")
    require_columns(table, ["ngram"])
    rows = table[
        (get_ngram_counts(table) > 0) & (compute_ngram_lengths(table) == length if length else True)
    ]
    if rows.empty:
        raise GpmeasuresError(f"the table has no {length or 'n'}-gram that occurs")
    return rows.sort_values("ngram", kind="stable").drop_duplicates("ngram").reset_index(drop=True)


def get_sheet_path(output: Path, annotator: str) -> Path:
    if not re.fullmatch(r"\w[\w .-]*", annotator.strip()):
        raise GpmeasuresError("annotators need different names, of letters, digits and spaces")
    return output.with_stem(f"{output.stem}-{annotator.strip()}")


def check_sheet_absent(path: Path) -> None:
    """Raise if `path` exists: even an empty sheet may be open, with unsaved judgements."""
    if path.exists():
        raise GpmeasuresError(
            f"{path} exists, and may hold judgements; use another name, or pass `overwrite`"
        )


def write_sheets(
    sheet: pd.DataFrame,
    output: str | PathLike[str],
    annotators: Sequence[str] = (),
    overlap: float = 0.25,
    *,
    overwrite: bool = False,
) -> dict[Path, int]:
    """Write a sheet to one file, or divide it among annotators.

    Args:
        sheet: A result of `sample`.
        output: The output file. An annotator's file has `-NAME` appended to the stem.
        annotators: The annotators' names. If empty, the entire sheet is written to `output`.
        overlap: The fraction of the rows that every annotator gets, from 0 to 1.
        overwrite: Whether to replace existing files.

    Returns:
        The row count of each file written.
    """
    path = Path(output)
    check_table_suffix(path)
    batches = _assign_rows_to_annotators(sheet, annotators, overlap).items()
    files = {get_sheet_path(path, name): rows for name, rows in batches} or {path: sheet}
    if not overwrite:
        for sheet_path in files:
            check_sheet_absent(sheet_path)
    for sheet_path, rows in files.items():
        write_table(rows, sheet_path, overwrite=overwrite)
    return {sheet_path: len(rows) for sheet_path, rows in files.items()}


def _assign_termhood_strata(scores: FloatArray, measure_name: str, size: int) -> IntArray:
    """Return each row's stratum by its rank under the termhood measure, with 0 for the highest."""
    term_count = int((scores >= TERMHOOD_MEASURES[measure_name].threshold).sum())
    ranks = pd.Series(scores).rank(method="first", ascending=False, na_option="bottom")
    # The lower bound keeps the strata larger than their quotas if few rows reach the threshold.
    return np.searchsorted(np.multiply(_TERMHOOD_RANK_LIMITS, max(term_count, size)), ranks)


def _compute_band_scores(
    rows: pd.DataFrame, measure: Measure | None, termhood: str | None
) -> FloatArray:
    """Return the scores of `measure`, or else PMI, and for single words those of `termhood`."""
    if measure is not None:
        return Ranker.from_measure(measure).compute_scores(rows)
    scores = np.full(len(rows), np.nan)
    is_single_word = compute_ngram_lengths(rows) == 1
    for name, mask in (("pmi", ~is_single_word), (termhood, is_single_word)):
        if name and mask.any():
            scores[mask] = Ranker.from_measure(name).compute_scores(rows[mask])
    return scores


def _assign_bands(values: FloatArray | IntArray, strata: IntArray, bands: int) -> IntArray:
    """Return each row's band within its stratum. High bands are small, since positives are rare."""
    sortable = pd.Series(values).fillna(-np.inf)
    percentiles = sortable.groupby(strata).rank(method="max", ascending=False, pct=True).to_numpy()
    return np.asarray(
        (percentiles[:, None] <= (1 - _BAND_FRACTION) ** np.arange(1, bands)).sum(axis=1)
    )


def _allocate_quotas(sizes: IntArray, shares: IntArray, total: int) -> IntArray:
    """Divide `total` among strata in proportion to `shares`, as far as their `sizes` allow."""
    quotas = np.zeros_like(sizes)
    order = np.argsort(sizes / shares, kind="stable")
    for position, stratum in enumerate(order):
        remaining_count, pending = total - quotas.sum(), order[position:]
        quota = remaining_count * shares[stratum] // shares[pending].sum()
        # Every stratum needs a row, or its rows would have the inclusion probability 0.
        quotas[stratum] = min(sizes[stratum], max(1, quota), remaining_count - len(pending) + 1)
    return quotas


def _assign_rows_to_annotators(
    sheet: pd.DataFrame, annotators: Sequence[str], overlap: float = 0.25
) -> dict[str, pd.DataFrame]:
    """Return each annotator's rows. The fraction `overlap` is assigned to all annotators."""
    names = [name.strip() for name in annotators]
    check_range("overlap", overlap, 0.0, 1.0)
    if len({name.casefold() for name in names}) < len(names):
        raise GpmeasuresError("annotators need different names")
    # Evenly spaced, so that annotators cannot identify them and a partial sheet includes some.
    is_shared = np.diff(np.floor(np.arange(len(sheet) + 1) * overlap + 1e-9)) > 0
    annotator_indexes = np.cumsum(~is_shared) % max(1, len(names))
    return {
        name: sheet[is_shared | (annotator_indexes == index)] for index, name in enumerate(names)
    }
