"""Explaining the score of a candidate, or the difference of two, term by term."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.schema import compute_ngram_lengths
from gpmeasures.dataset.terminals import require_columns
from gpmeasures.errors import GpmeasuresError, format_suggestion
from gpmeasures.evolution.run import Run
from gpmeasures.formula import Formula, parse
from gpmeasures.io.table_reader import TableSources, load_table
from gpmeasures.io.word_lists import WordSource
from gpmeasures.measures.catalogue import is_classic, list_named_measures
from gpmeasures.measures.contributions import Term, compute_contributions
from gpmeasures.measures.lexical import LABEL_SIMILARITY
from gpmeasures.pipelines.ranker import Measure, Ranker

_SIMILAR_ROW_COUNT = 5
#: The columns that distinguish rows with the same n-gram.
_QUALIFIER_COLUMNS = ("group", "type")
_QUALIFIED_NAME = re.compile(r"(.+?) \[(.+)\]")


@dataclass(frozen=True)
class CandidateExplanation:
    """The score of one row, as a sum of the contributions of the formula's terms."""

    ngram: str
    #: The group, the relation or the row number, if the query matches several rows.
    qualifier: str | None
    length: int
    #: None if the row has no score.
    score: float | None
    #: The terms, with their shares and means over the table's rows in the same list.
    terms: tuple[Term, ...]
    #: The weighted value of each term. Only a row with no score can have None.
    contributions: tuple[float | None, ...]
    #: The nearest accepted n-grams, if the formula reads `label_similarity`.
    similar_accepted: tuple[str, ...]

    @property
    def name(self) -> str:
        """The n-gram, followed by any qualifier in square brackets."""
        return f"{self.ngram} [{self.qualifier}]" if self.qualifier else self.ngram

    def to_dict(self) -> dict[str, Any]:
        """Return one entry of `candidates` in the output of `gpmeasures explain --json`."""
        return {
            "ngram": self.ngram,
            "qualifier": self.qualifier,
            "length": self.length,
            "score": self.score,
            "terms": [
                term.to_dict() | {"contribution": contribution, "mean": term.mean}
                for term, contribution in zip(self.terms, self.contributions, strict=True)
            ],
            "similar_accepted": list(self.similar_accepted),
        }


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`, with one candidate for each matching row."""

    candidates: tuple[CandidateExplanation, ...]
    #: Whether the measure ranks all lengths in one list.
    is_joint: bool = False

    @property
    def is_comparable(self) -> bool:
        """Whether all candidates are ranked in the same list."""
        return self.is_joint or len({candidate.length for candidate in self.candidates}) <= 1

    @property
    def differences(self) -> tuple[float, ...] | None:
        """Each term's contribution to the first score minus the second.

        It is None unless there are exactly two candidates, in the same list and with scores.
        """
        if len(self.candidates) != 2:
            return None
        first, second = self.candidates
        if not self.is_comparable or None in (first.score, second.score):
            return None
        return tuple(np.subtract(*np.array([first.contributions, second.contributions])).tolist())

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `gpmeasures explain --json`."""
        return {
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "differences": self.differences and list(self.differences),
        }


def explain(
    measure: Measure,
    table: TableSources,
    ngram: str,
    other: str | None = None,
    *,
    terminals: Sequence[str] = (),
    stop_words: WordSource = None,
    fit: TableSources | None = None,
) -> Explanation:
    """Return each term's contribution to the score of a candidate, or of two.

    Args:
        measure: A classic measure's name, a formula, a run or a run directory.
        table: A data frame, a file, or a list of them.
        ngram: A value of the column ngram or surface, in any case. All matching rows are
            explained, unless a qualifier selects one, as in "take place [verb-object]".
        other: A second candidate, to compare with the first.
        terminals: Additional columns that the formula may read.
        stop_words: Words, or a file of them, that define stop_a, stop_b, ... instead of the tags.
        fit: The labelled table to which a measure with weights, such as maxent-full, is fitted.
    """
    ranker = Ranker.from_measure(measure, terminals, stop_words, fit)
    rows = load_table(table).reset_index(drop=True)
    require_columns(rows, ["ngram"])
    queries = [ngram] if other is None else [ngram, other]
    matches = [match for query in queries for match in _find_rows(rows, query).items()]
    row_lengths = (
        np.full(len(rows), ALL_LENGTHS) if ranker.is_joint else compute_ngram_lengths(rows)
    )
    candidates: dict[int, CandidateExplanation] = {}
    for length in {int(row_lengths[index]) for index, _ in matches}:
        qualifiers = {index: text for index, text in matches if row_lengths[index] == length}
        candidates |= _explain_rows(ranker, rows[row_lengths == length], length, qualifiers)
    return Explanation(tuple(candidates[index] for index, _ in matches), ranker.is_joint)


def _find_rows(rows: pd.DataFrame, query: str) -> dict[int, str | None]:
    """Return the qualifier of each row that `query` denotes, by row index."""
    matches = _match_text(rows, query)
    if not matches and (qualified := _QUALIFIED_NAME.fullmatch(query.strip())):
        matches = _match_text(rows, qualified[1])
        if len(matches) > 1:
            selected = {index: text for index, text in matches.items() if text == qualified[2]}
            if not selected:
                choices = ", ".join(map(str, matches.values()))
                raise GpmeasuresError(f'the table has no "{query}"; its qualifiers are {choices}')
            return dict(selected)
        matches = {}
    if not matches:
        texts = pd.concat([rows[name] for name in rows.filter(["ngram", "surface"])]).dropna()
        hint = format_suggestion(query, texts.astype("str").unique())
        raise GpmeasuresError(f'the table has no candidate "{query}"{hint}')
    return matches


def _match_text(rows: pd.DataFrame, text: str) -> dict[int, str | None]:
    """Match exactly before ignoring case, and the column ngram before the column surface."""
    columns = [rows[name].dropna().astype("str") for name in rows.filter(["ngram", "surface"])]
    for normalize in (str, _normalize_text):
        for column in columns:
            if len(indexes := column.index[column.map(normalize) == normalize(text)]):
                return dict(zip(indexes, _list_qualifiers(rows.loc[indexes]), strict=True))
    return {}


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def _list_qualifiers(rows: pd.DataFrame) -> Sequence[str | None]:
    if len(rows) == 1:
        return [None]
    for name in rows.filter(_QUALIFIER_COLUMNS):
        if rows[name].nunique() == len(rows):
            return rows[name].astype("str").tolist()
    return [f"row {index + 1}" for index in rows.index]


def _explain_rows(
    ranker: Ranker, rows: pd.DataFrame, length: int, qualifiers: dict[int, str | None]
) -> dict[int, CandidateExplanation]:
    """Explain the rows in `qualifiers`, given all `rows` of `length` words or of `ALL_LENGTHS`."""
    formula = _get_displayed_formula(ranker, rows, length)
    selected = rows.loc[list(qualifiers)]
    scores = ranker.compute_scores(selected)
    similar_ngrams: Sequence[Sequence[str]] = [()] * len(selected)
    if isinstance(ranker.measure, Run) and LABEL_SIMILARITY in formula.terminals:
        result = ranker.measure.outcome(length)
        rows = result.add_fitted_terminals(rows)
        similar_ngrams = result.find_similar_accepted(selected, _SIMILAR_ROW_COUNT)
    terms, contributions = compute_contributions(formula, rows, length, ranker.terminals)
    return {
        index: CandidateExplanation(
            ngram=str(rows["ngram"][index]),
            qualifier=qualifiers[index],
            length=int(row_length),
            score=_convert_nan_to_none(score),
            terms=terms,
            contributions=tuple(
                map(_convert_nan_to_none, contributions[:, rows.index == index][:, 0])
            ),
            similar_accepted=tuple(similar),
        )
        for index, row_length, score, similar in zip(
            qualifiers, compute_ngram_lengths(selected), scores, similar_ngrams, strict=True
        )
    }


def _get_displayed_formula(ranker: Ranker, rows: pd.DataFrame, length: int) -> Formula:
    """Return the ranker's formula, or the name of a classic measure as a single leaf."""
    formula = ranker.get_formula(length, list(rows.columns))
    if isinstance(ranker.measure, str) and is_classic(ranker.measure) and not ranker.is_termhood:
        for name, definition in list_named_measures(length, formula.terminals).items():
            if definition == formula and name not in ranker.terminals.extra:
                return parse(name)
    return formula


def _convert_nan_to_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
