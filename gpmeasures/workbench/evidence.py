"""The evidence for one candidate: its occurrences, variants, longer terms and score."""

from pathlib import Path
from typing import Any

import numpy as np

from gpmeasures.corpus.index import PROJECT_INDEX_NAME, load_index
from gpmeasures.evolution.run import Run
from gpmeasures.io.table_reader import ValidatedTable
from gpmeasures.pipelines.explain import explain
from gpmeasures.report.descriptions import collect_descriptions
from gpmeasures.workbench.candidates import CandidateList, make_ranker
from gpmeasures.workbench.terms import VARIANT_SEPARATOR, read_text_column

CONCORDANCE_PAGE_SIZE = 10
_MAX_LISTED_COUNT = 20
#: The number of candidates from which the mean contribution of a formula's terms is estimated.
_REFERENCE_ROW_COUNT = 300


class EvidenceReader:
    """A reader of the project's corpus index. A project that was made from tables has none."""

    def __init__(self, directory: Path, candidates: CandidateList) -> None:
        path = directory / PROJECT_INDEX_NAME
        self._index = load_index(path) if path.exists() else None
        self._candidates = candidates
        self._relations = read_text_column(candidates.rows, "type")
        self._padded_ngrams = " " + candidates.terms["ngram"] + " "

    def get_concordance(self, ngram: str, offset: int = 0) -> dict[str, Any]:
        """Return a page of the occurrences of `ngram`, its variants, and the longer candidates."""
        candidates = self._candidates
        row_index = candidates.row_indexes.get(ngram)
        evidence = {"page_size": CONCORDANCE_PAGE_SIZE, "longer_terms": self._list_longer(ngram)}
        if self._index is None:
            forms = "" if row_index is None else candidates.get_term(row_index).variants
            variants = [(form, None) for form in forms.split(VARIANT_SEPARATOR) if form]
            return evidence | {"lines": None, "variants": variants[:_MAX_LISTED_COUNT]}
        relation = None if row_index is None else self._relations.iloc[row_index] or None
        matches = self._index.find_ngram(ngram, relation)
        offset = max(0, min(offset, len(matches) - 1))
        lines = matches.format_lines(offset, CONCORDANCE_PAGE_SIZE, context=14)
        lines["document"] = [Path(name).name for name in lines["document"]]
        return evidence | {
            "lines": lines.to_dict("records"),
            "offset": offset,
            "total": len(matches),
            "variants": matches.count_variants()[:_MAX_LISTED_COUNT],
        }

    def explain_score(self, row_index: int, measure: str | Run) -> dict[str, Any]:
        """Return each term's contribution to the score, and its mean over comparable rows."""
        candidates = self._candidates
        ranker = make_ranker(measure)
        length = int(candidates.row_lengths[row_index])
        peers = np.flatnonzero(ranker.is_joint | (candidates.row_lengths == length))
        indexes = np.union1d(peers[:: max(1, len(peers) // _REFERENCE_ROW_COUNT)], [row_index])
        rows = candidates.rows.iloc[indexes]
        # This rejects text that `explain` would read as the path of a run.
        terminals = ranker.get_formula(length, list(rows.columns)).terminals
        explanation = explain(measure, ValidatedTable(rows), candidates.ngrams[row_index])
        return explanation.candidates[0].to_dict() | {
            "descriptions": collect_descriptions(terminals, length)
        }

    def _list_longer(self, ngram: str) -> list[tuple[str, int]]:
        candidates = self._candidates
        contains_ngram = self._padded_ngrams.str.contains(f" {ngram} ", regex=False).to_numpy(bool)
        indexes = np.flatnonzero(contains_ngram & ~candidates.match_ngrams([ngram]))
        order = np.argsort(-candidates.frequencies[indexes], kind="stable")[:_MAX_LISTED_COUNT]
        return [
            (candidates.get_term(index).surface, int(candidates.frequencies[index]))
            for index in indexes[order].tolist()
        ]
