"""The tables that a project exports."""

from collections.abc import Sequence

import pandas as pd
lazy import duckdb

from gpmeasures.io.provenance import get_counting_options, set_counting_options
from gpmeasures.workbench.annotations import LABELS, Annotations
from gpmeasures.workbench.candidates import CandidateList
from gpmeasures.workbench.terms import Term, list_terms

#: The languages that ICU knows under another code.
_COLLATION_LOCALES = {"hbs": "hr", "sh": "hr", "tl": "fil"}


def build_label_sheet(
    candidates: CandidateList, annotations: Annotations, annotator: str = ""
) -> pd.DataFrame:
    """Return the labels of `annotator`, or else the merged ones, in alphabetical order.

    The column `annotator`, or `annotators` if merged, names those who gave each label.
    """
    labels = annotations.labels
    if annotator:
        verdicts = annotations.get_own_verdicts(annotator)
        labels = {ngram: LABELS[value] for ngram, value in verdicts.items() if value in LABELS}
    is_judged = candidates.match_ngrams(labels)
    terms = annotations.terms | {
        term.ngram: term for term in list_terms(candidates.terms[is_judged])
    }
    table = pd.DataFrame([terms[ngram] for ngram in labels], columns=Term._fields, dtype="str")
    table["surface"] = (
        table["ngram"].map(annotations.surfaces).astype("str").fillna(table["surface"])
    )
    table.insert(2, "label", pd.Series(list(labels.values()), dtype="int64"))
    judged_ngrams = candidates.terms["ngram"][is_judged].array
    frequencies = pd.Series(candidates.frequencies[is_judged], judged_ngrams, "Int64")
    table["frequency"] = frequencies.reindex(list(labels)).array
    table["example"] = (
        candidates.examples[is_judged].set_axis(judged_ngrams).reindex(list(labels)).array
    )
    if annotator:
        table["annotator"] = annotations.get_display_name(annotator)
    else:
        table["annotators"] = [_format_supporters(annotations, ngram) for ngram in labels]
    options = get_counting_options(candidates.rows)
    order = compute_alphabetical_order(table["surface"].tolist(), (options or {}).get("language"))
    return set_counting_options(table.iloc[order].reset_index(drop=True), options)


def build_glossary(candidates: CandidateList, annotations: Annotations) -> pd.DataFrame:
    """Return the accepted terms, in alphabetical order."""
    table = build_label_sheet(candidates, annotations)
    columns = ["surface", "ngram", "variants", "frequency", "example", "annotators"]
    return table.loc[table["label"] == 1, columns]


def compute_alphabetical_order(texts: Sequence[str], language: str | None) -> list[int]:
    """Return the indexes of `texts` in the order of ICU's collation for `language`."""
    locale = _COLLATION_LOCALES.get(language or "", language or "root")
    # icu4py has no collator, and PyICU has no wheels. DuckDB bundles ICU's collations.
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        query = "SELECT icu_sort_key(unnest(?::VARCHAR[]), ?)"
        keys = connection.execute(query, [list(texts), locale]).fetchall()
    return sorted(range(len(texts)), key=keys.__getitem__)


def _format_supporters(annotations: Annotations, ngram: str) -> str:
    label = annotations.labels[ngram]
    votes = annotations.verdicts[ngram]
    return ", ".join(name for name, verdict in votes.items() if LABELS.get(verdict) == label)
