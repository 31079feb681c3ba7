"""Recognizing the row of column totals that a spreadsheet adds to a table."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import COUNT_COLUMNS, find_standard_column
from gpmeasures.errors import GpmeasuresError, log_note

#: Totals are searched for among this many rows at each end of a table.
_SEARCHED_ROW_COUNT = 3
_CAPTION = re.compile(
    r"((grand|overall|column|sub) ?)?(totals?|sums?)( g[eé]\w+al)?|all|\u03c3|∑|totale"
    r"|totaal|totalt|totaux|summe|gesamt\w*|ergebnis|somme|somma|suma|soma|summa|ukupno|skupaj"
    r"|celkem|razem|toplam|i alt|yhteensä|összesen|итого?|всего|общий итог|合计|总计|合計"
)


class TotalsFilter:
    """A filter for the consecutive batches of one table.

    A caption alone does not identify totals, since `grand total` may be a candidate: the numbers
    must be the sums of the other rows, or be absent.
    """

    def __init__(self) -> None:
        self._previous_sums: Counter[str] = Counter()

    def add_batch(self, table: pd.DataFrame) -> None:
        """Add the counts of the validated `table` to the sums that later batches are tested for."""
        self._previous_sums.update(
            {str(name): table[name].sum() for name in table.filter(COUNT_COLUMNS)}
        )

    def drop_totals(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the unvalidated `frame` without its totals."""
        table = frame.rename(columns=lambda name: find_standard_column(str(name)) or name)
        if table.columns.has_duplicates or not {"ngram", "l1"} & set(table.columns) or table.empty:
            return frame
        positions = np.arange(len(table))
        positions = np.union1d(positions[:_SEARCHED_ROW_COUNT], positions[-_SEARCHED_ROW_COUNT:])
        captions = _join_words(table.iloc[positions])
        # In a table of multiword expressions, a single word is a caption in any language.
        has_single_word = sum(" " not in caption for caption in captions) == 1
        for position, caption in reversed(list(zip(positions.tolist(), captions, strict=True))):
            is_caption = bool(_CAPTION.fullmatch(caption.casefold().strip(" :.")))
            if is_caption or not caption or (has_single_word and " " not in caption):
                # Validation reports invalid cells, in the order of the columns.
                with suppress(GpmeasuresError):
                    if self._has_totals(table, position, is_caption):
                        log_note(f"skipped the row of totals {caption}".strip())
                        return frame.iloc[np.delete(np.arange(len(frame)), position)]
        return frame

    def _has_totals(self, table: pd.DataFrame, position: int, is_caption: bool) -> bool:
        names = [name for name in COUNT_COLUMNS if name in table]
        if not names:
            judgements = [
                cells.parse_numbers(table, name) for name in ("label", "rating") if name in table
            ]
            return is_caption and any(_is_judgement_total(row, position) for row in judgements)
        counts = {name: cells.parse_numbers(table, name, is_count=True) for name in names}
        # A formula whose result was not saved is read as empty or as 0.
        is_sum = {
            name: 2 * values[position] == np.nansum(values) + self._previous_sums[name]
            for name, values in counts.items()
            if values[position] > 0
        }
        if not is_sum:
            return is_caption and "N" in counts
        # N is the same in each row, so the totals may repeat it.
        matches = [is_match for name, is_match in is_sum.items() if name != "N" or is_match]
        if not matches or not all(matches):
            return False
        if is_caption and "N" not in is_sum:
            return True
        # In a small table, a candidate's few counts can equal the sums by chance.
        has_several_others = len(table) > 2 or bool(self._previous_sums)
        return has_several_others and len(matches) > (1 if is_caption else 2)


def _join_words(rows: pd.DataFrame) -> list[str]:
    words = rows.filter(["ngram"] if "ngram" in rows else ["l1", "l2"])
    return [" ".join(row).strip() for row in words.apply(cells.convert_to_strings).to_numpy()]


def _is_judgement_total(values: FloatArray, position: int) -> bool:
    """Return whether `values[position]` is the sum of the others, and exceeds each of them."""
    others = np.nan_to_num(np.delete(values, position))
    return bool(values[position] == others.sum() > others.max(initial=0))
