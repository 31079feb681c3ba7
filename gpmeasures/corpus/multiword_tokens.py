"""Multiword tokens, such as French "du", which a corpus counts as their words "de" and "le"."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import NumericArray, Segments, to_numpy, transform_matches
from gpmeasures.corpus.vocabulary import normalize_text

#: The number of tab-separated fields of a type before the annotation: form, tag and lemma.
_WORD_FIELD_COUNT = 3


class TokenPart(NamedTuple):
    """The word at `position` of the multiword token `text`, which consists of `forms`."""

    position: int
    text: str
    forms: list[str]


def format_annotations(texts: Any, forms: Any, tokens: Segments, positions: IntArray) -> Any:
    """Return the fields of each word's TokenPart, which a reader appends to the word's type.

    `texts` has one Arrow string per token. `forms` and `positions` have one segment per token.
    """
    form_lists = pyarrow.LargeListArray.from_arrays(np.append(tokens.starts, len(forms)), forms)
    fields = compute.binary_join_element_wise(texts, compute.binary_join(form_lists, "\t"), "\t")
    numbers = pyarrow.array(positions).cast(pyarrow.string())
    return compute.binary_join_element_wise(numbers, fields.take(tokens.ids), "\t")


def split_token_text(text: str, forms: Sequence[str]) -> list[str]:
    """Split `text` into one substring per form, such as dár, se, lo for dar, se, lo.

    Forms that match an end of `text` get that end. The first of the others gets the remainder.
    """
    prefixes: list[str] = []
    suffixes: list[str] = []
    # Hebrew treebanks mark the side on which a clitic attaches with an underscore.
    remaining = [form.strip("_").lower() or form for form in forms]
    while len(remaining) > 1 and text[-len(remaining[-1]) :].lower() == remaining[-1]:
        start = len(text) - len(remaining.pop())
        suffixes.insert(0, text[start:])
        text = text[:start]
    while len(remaining) > 1 and text[: len(remaining[0])].lower() == remaining[0]:
        stop = len(remaining.pop(0))
        prefixes.append(text[:stop])
        text = text[stop:]
    return [*prefixes, text, *[""] * (len(remaining) - 1), *suffixes]


class MultiwordTokens:
    """The types of a corpus that are words of a multiword token. `forms` is indexed by type."""

    def __init__(self, types: Any, forms: Any) -> None:
        self._forms = forms
        type_ids = np.flatnonzero(
            to_numpy(compute.count_substring(types, "\t")) >= _WORD_FIELD_COUNT
        )
        #: By type ID, in ascending order.
        self.parts: dict[int, TokenPart] = {}
        for type_id, fields in zip(
            type_ids.tolist(), types.take(type_ids).to_pylist(), strict=True
        ):
            position, text, *word_forms = fields.split("\t")[_WORD_FIELD_COUNT:]
            self.parts[type_id] = TokenPart(int(position), text, word_forms)

    @cached_property
    def written_forms(self) -> Any:
        """The text of each type: its form, or its possibly empty substring of a multiword token."""
        if not self.parts:
            return self._forms
        substrings = [
            split_token_text(part.text, part.forms)[part.position] for part in self.parts.values()
        ]
        is_part = self.extents[1] > 0
        return compute.replace_with_mask(self._forms, is_part, pyarrow.array(substrings))

    def select_forms(
        self, forms: Any, type_ids: Sequence[NumericArray], no_space_bits: NumericArray
    ) -> list[Any]:
        """Return the text of each slot of some n-grams, given their `type_ids` by slot.

        A multiword token that is entirely inside its n-gram is written as in the corpus. Every
        other word has its entry of `forms`: "le travail" is not written as a part of "du travail".
        """
        slot_forms = [forms.take(ids) for ids in type_ids]
        if not self.parts:
            return slot_forms
        ids = np.array(type_ids)
        positions, sizes = self.extents[:, ids]
        starts = np.arange(len(ids))[:, np.newaxis] - positions
        is_complete = (sizes > 0) & (starts >= 0) & (starts + sizes <= len(ids))
        # The words of a window or a relation may be from different tokens.
        is_complete &= no_space_bits > 0
        return [
            compute.if_else(mask, self._normalized_forms.take(slot_ids), texts)
            for mask, slot_ids, texts in zip(is_complete, ids, slot_forms, strict=True)
        ]

    @cached_property
    def _normalized_forms(self) -> Any:
        return transform_matches(self.written_forms, "[^!-~]", normalize_text)

    @cached_property
    def extents(self) -> NumericArray:
        """Each type's position in its multiword token, and that token's word count or 0."""
        extents = np.zeros((2, len(self._forms)), np.int32)
        for type_id, part in self.parts.items():
            extents[:, type_id] = part.position, len(part.forms)
        return extents
