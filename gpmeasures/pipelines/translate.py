"""Ranking the candidate translations of compounds by any measure."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
import pandas as pd

from gpmeasures.compounds.dictionary import PairSource
from gpmeasures.compounds.translator import Translator, TranslatorKeywords
from gpmeasures.corpus.options import check_option_names, select_options
from gpmeasures.errors import GpmeasuresError, check_top
from gpmeasures.io.table_reader import TableSources
from gpmeasures.pipelines.ranker import Measure, Ranker

#: The formula of ten nodes on the Pareto front of a run on all Norwegian benchmark compounds.
DEFAULT_MEASURE = 'ln((p_first + f_whole) * p_last) + if(template == "E1 E2", 1.3, 0)'


def translate(
    words: str | Iterable[str],
    dictionary: PairSource | Translator,
    *,
    measure: Measure = DEFAULT_MEASURE,
    fit: TableSources | None = None,
    top: int = 5,
    **options: Unpack[TranslatorKeywords],
) -> pd.DataFrame:
    """Return the best translations of each word: dictionary entries first, then by score.

    A word with no candidate has one row, whose `note` gives the reason.

    Args:
        words: The compounds. One that is written `a+b` is split at the plus sign.
        dictionary: The bilingual dictionary, or a `Translator`, which excludes `options`.
        measure: A measure's name, a formula, a run or a run directory.
        fit: The labelled table to which a measure with weights is fitted.
        top: The maximum number of translations of each word.
        **options: The keyword arguments of `Translator`, such as `corpus` and `index`.
    """
    check_top(top)
    check_option_names(options, {*TranslatorKeywords.__optional_keys__, "measure", "fit", "top"})
    translator_options = select_options(options, TranslatorKeywords.__optional_keys__)
    if isinstance(dictionary, Translator) and translator_options:
        raise GpmeasuresError(f"pass `{'`, `'.join(translator_options)}` to the Translator")
    ranker = Ranker.from_measure(measure, fit=fit)
    # This check precedes the slow construction of the index.
    ranker.check_translation_terminals()
    if not isinstance(dictionary, Translator):
        dictionary = Translator(dictionary, **translator_options)
    return _rank_translations([words] if isinstance(words, str) else words, dictionary, ranker, top)


def _rank_translations(
    words: Iterable[str], translator: Translator, ranker: Ranker, top: int
) -> pd.DataFrame:
    compounds = translator.split_words(words)
    batches = []
    for table in translator.iter_candidates(compounds):
        table = table.assign(
            score=ranker.compute_scores(table), group_id=pd.factorize(table["group"])[0]
        )
        # The sort is stable, so ties keep the order of the templates.
        order = np.lexsort((-table["score"].fillna(-np.inf), -table["entries"], table["group_id"]))
        batches.append(table.iloc[order].groupby("group_id").head(top))
    best = pd.concat(batches, ignore_index=True)
    notes = pd.Series(np.where(best["entries"] > 0, "in the dictionary", ""), dtype="str")
    is_empty = best["ngram"] == ""
    notes[is_empty] = [
        translator.explain_failure(compound, compounds[compound])
        for compound in best["group"][is_empty]
    ]
    best = best.assign(rank=best.groupby("group").cumcount() + 1, note=notes)
    best = best.rename(columns={"group": "compound", "ngram": "translation"})
    return best[["compound", "rank", "translation", "split", "template", "score", "note"]]
