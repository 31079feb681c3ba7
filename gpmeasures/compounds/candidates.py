"""Generation of the candidate translations of split compounds, with their features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.array_types import IntArray
from gpmeasures.compounds.dictionary import Gloss, Glossary
from gpmeasures.compounds.inflection import NounForms
from gpmeasures.compounds.phrase_index import (
    STANDALONE,
    TOTAL,
    Index,
    Keys,
    concatenate_keys,
    hash_slots,
    hash_words,
    join_keys,
)
from gpmeasures.compounds.splitter import Split
from gpmeasures.compounds.templates import FIRST, LAST, Slot, Template
from gpmeasures.corpus.arrays import NumericArray, Segments
from gpmeasures.dataset.terminal_specs import (
    DICTIONARY_TEMPLATE,
    TRANSLATION_FEATURES,
    Source,
    select_terminals,
)

_TEXT_COLUMNS = ("group", "ngram", "split", "template")
_COLUMN_SUFFIXES = {FIRST: "first", LAST: "last"}


def build_candidate_table(
    compounds: Mapping[str, Sequence[Split]],
    glossary: Glossary,
    templates: Sequence[Template],
    index: Index,
    keep_unattested: bool,
) -> pd.DataFrame:
    """Return a row per distinct candidate, by compound. A compound with none has an empty row."""
    separator_counts = {
        template.separator: index.get_frequencies(hash_slots(None, template.separator, None))[0]
        for template in templates
    }
    splits = [split for compound_splits in compounds.values() for split in compound_splits]
    pairs = _GlossPairs(splits, glossary, index)
    generated = _fill_templates(pairs, templates, separator_counts, keep_unattested)
    compound_ids = np.repeat(np.arange(len(compounds)), list(map(len, compounds.values())))
    split_ids = generated["split"].to_numpy()
    generated = generated.assign(
        compound_id=compound_ids[split_ids],
        split=pd.array(list(map(str, splits)), "str")[split_ids],
    )
    listed = _list_dictionary_translations(list(compounds), glossary, index)
    translated_ids = [*generated["compound_id"].unique(), *listed["compound_id"]]
    empty = pd.DataFrame({"compound_id": np.setdiff1d(np.arange(len(compounds)), translated_ids)})

    table = pd.concat([generated, listed.drop(columns="entries"), empty], ignore_index=True)
    probability_columns = select_terminals(source=Source.DICTIONARY, dtype=float)
    defaults = dict.fromkeys(_TEXT_COLUMNS, "") | dict.fromkeys(probability_columns, 1.0)
    table = table.fillna(defaults).fillna(0)
    key_columns = ["compound_id", "ngram"]
    table = table.drop_duplicates(key_columns).sort_values("compound_id", kind="stable")
    table = table.merge(listed[[*key_columns, "entries"]], how="left").fillna({"entries": 0})
    table = table.assign(
        group=pd.array(list(compounds), "str")[table["compound_id"].to_numpy()],
        as_target=[glossary.target_counts.get(text, 0) for text in table["ngram"].tolist()],
        f_templates=sum(separator_counts.values()),
        N=index.token_count,
    )
    dtypes: dict[str, Any] = dict.fromkeys(_TEXT_COLUMNS, "str")
    dtypes |= dict.fromkeys([*TRANSLATION_FEATURES, "N"], "int64")
    dtypes |= dict.fromkeys(probability_columns, "float64")
    return table[list(dtypes)].astype(dtypes)


def _fill_templates(
    pairs: _GlossPairs,
    templates: Sequence[Template],
    separator_counts: Mapping[str, int],
    keep_unattested: bool,
) -> pd.DataFrame:
    """Return the candidates by template, and within a template by descending probability.

    By default an unattested candidate is kept only for the first template that accepts its pair.
    The others would make the table ten times as long, and are rarely correct.
    """
    pair_frequencies = np.zeros(len(pairs.split_ids), np.int64)
    has_candidate = np.zeros(len(pairs.split_ids), bool)
    probabilities = pairs.features["p_first"] * pairs.features["p_last"]
    batches = []
    for template in templates:
        pair_ids = pairs.select_compatible(template)
        pair_ids = pair_ids[np.argsort(-probabilities[pair_ids], kind="stable")]
        counts = pairs.get_phrase_counts(template, pair_ids)
        is_kept = (counts[:, TOTAL] > 0) | keep_unattested | ~has_candidate[pair_ids]
        pair_frequencies[pair_ids] += counts[:, TOTAL]
        has_candidate[pair_ids] = True
        pair_ids, counts = pair_ids[is_kept], counts[is_kept]
        left, right = (pairs.get_texts(slot, pair_ids) for slot in template.slots)
        texts = list(map(template.fill_slots, left, right, strict=True))
        batches.append(
            {
                "pair_id": pair_ids,
                "ngram": np.array(texts, object),
                "template": np.full(len(texts), template.text, object),
                "f_whole": counts[:, TOTAL],
                "f_alone": counts[:, STANDALONE],
                "f_template": np.full(len(texts), separator_counts[template.separator]),
                **pairs.get_slot_counts(template, pair_ids),
            }
        )
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    pair_ids = columns.pop("pair_id")
    pair_columns = pairs.features | {"split": pairs.split_ids, "f_pair": pair_frequencies}
    columns |= {name: values[pair_ids] for name, values in pair_columns.items()}
    return pd.DataFrame(columns).astype({"ngram": "str", "template": "str"})


def _list_dictionary_translations(
    compounds: Sequence[str], glossary: Glossary, index: Index
) -> pd.DataFrame:
    """Return the compounds' own entries. Only those with a template's shape have counts."""
    rows = [
        (compound_id, text, entry_count)
        for compound_id, compound in enumerate(compounds)
        for text, entry_count in sorted(Counter(glossary.entries.get(compound, ())).items())
    ]
    phrases = (text.replace("'s ", " 's ").replace(" an ", " a ").split() for _, text, _ in rows)
    keys = [reduce(concatenate_keys, hash_words(words)[:, None])[0] for words in phrases]
    counts = index.get_counts(np.array(keys, np.uint64))
    dtypes = {"compound_id": "int64", "ngram": "str", "entries": "int64"}
    table = pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
    return table.assign(
        template=DICTIONARY_TEMPLATE, f_whole=counts[:, TOTAL], f_alone=counts[:, STANDALONE]
    )


class _GlossPairs:
    """The Cartesian product of the glosses of each split's constituents, as arrays by pair."""

    def __init__(self, splits: Sequence[Split], glossary: Glossary, index: Index) -> None:
        glosses: list[Gloss] = []

        @cache
        def append_glosses(constituent: str, position: int) -> tuple[int, int]:
            start = len(glosses)
            glosses.extend(glossary.get_glosses(constituent, position))
            return start, len(glosses) - start

        ranges = [
            [*append_glosses(split.first, FIRST), *append_glosses(split.last, LAST)]
            for split in splits
        ]
        first_starts, first_sizes, last_starts, last_sizes = (
            np.array(ranges, np.int64).reshape(-1, 4).T
        )
        segments = Segments(first_sizes * last_sizes)
        self.split_ids = segments.ids
        offsets = np.arange(len(self.split_ids)) - segments.repeat_values(segments.starts)
        first_offsets, last_offsets = np.divmod(offsets, segments.repeat_values(last_sizes))
        gloss_ids = {
            FIRST: segments.repeat_values(first_starts) + first_offsets,
            LAST: segments.repeat_values(last_starts) + last_offsets,
        }

        noun_ids, nouns = pd.factorize(np.array([gloss.text for gloss in glosses], object))
        self._index = index
        self._forms = NounForms(nouns.tolist(), index)
        self._noun_ids = {position: noun_ids[ids] for position, ids in gloss_ids.items()}
        counts = self._sum_counts(self._forms.get_keys(None), self._forms.get_keys("PL"))
        gloss_features = {
            "entries": np.array([gloss.entry_count for gloss in glosses]),
            "sources": np.array([gloss.source_count for gloss in glosses]),
            "senses": np.array([gloss.sense_count for gloss in glosses]),
            "uses": np.array([gloss.usage_count for gloss in glosses]),
            "p": np.array([gloss.probability for gloss in glosses]),
            "f": counts[noun_ids, TOTAL],
        }
        self.features: dict[str, NumericArray] = {
            f"{name}_{suffix}": values[gloss_ids[position]]
            for position, suffix in _COLUMN_SUFFIXES.items()
            for name, values in gloss_features.items()
        }

    def select_compatible(self, template: Template) -> IntArray:
        """Return the ids of the pairs that have the lengths and forms that `template` requires."""
        left, right = (
            self._forms.has_form(slot.form, slot.word_count)[self._noun_ids[slot.position]]
            for slot in template.slots
        )
        return np.flatnonzero(left & right)

    def get_texts(self, slot: Slot, pair_ids: IntArray) -> NumericArray:
        """Return the text that fills `slot` for each pair."""
        return np.asarray(self._forms.get_texts(slot.form)[self._noun_ids[slot.position][pair_ids]])

    def get_phrase_counts(self, template: Template, pair_ids: IntArray) -> IntArray:
        """Return the counts of the complete candidates, with a singular or a plural head."""

        def hash_candidates(slots: Sequence[Slot]) -> Keys:
            if template.shape.is_single_token:
                left, right = (self.get_texts(slot, pair_ids) for slot in slots)
                return hash_words(left + template.separator + right)
            left, right = (
                self._forms.get_keys(slot.form)[self._noun_ids[slot.position][pair_ids]]
                for slot in slots
            )
            return join_keys(left, template.shape.separator_words, right, slots[1].word_count)

        plural_slots = list(map(_pluralize_head, template.slots))
        return self._sum_counts(hash_candidates(template.slots), hash_candidates(plural_slots))

    def get_slot_counts(self, template: Template, pair_ids: IntArray) -> dict[str, IntArray]:
        """Return the columns `f_slot_*` and `f_either_*`.

        A gloss of two words is represented by the word that is nearer to the other slot.
        """
        separator = template.separator
        columns = {}
        for slot, is_left in zip(template.slots, (True, False), strict=True):
            noun_ids = self._noun_ids[slot.position][pair_ids]
            variant_keys = [
                self._forms.get_word_keys(variant.form, -1 if is_left else 0)[noun_ids]
                for variant in (slot, _pluralize_head(slot))
            ]
            left = self._sum_counts(*(hash_slots(keys, separator, None) for keys in variant_keys))
            right = self._sum_counts(*(hash_slots(None, separator, keys) for keys in variant_keys))
            suffix = _COLUMN_SUFFIXES[slot.position]
            columns[f"f_slot_{suffix}"] = (left if is_left else right)[:, TOTAL]
            columns[f"f_either_{suffix}"] = (left + right)[:, TOTAL]
        return columns

    def _sum_counts(self, singular_keys: Keys, plural_keys: Keys) -> IntArray:
        is_distinct = (plural_keys != singular_keys)[:, None]
        plural_counts = self._index.get_counts(plural_keys) * is_distinct
        return np.asarray(self._index.get_counts(singular_keys) + plural_counts)


def _pluralize_head(slot: Slot) -> Slot:
    """Return the plural of the head's slot, unless the template specifies its form."""
    return slot._replace(form=slot.form or "PL") if slot.position == LAST else slot
