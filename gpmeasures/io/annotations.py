"""Parsing completed annotation sheets, and joining their judgements to a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset import cells
from gpmeasures.dataset.labels import detect_target_column, parse_inclusion_probabilities
from gpmeasures.dataset.terminals import has_nonempty_column, require_columns
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn
from gpmeasures.io.text import prefix_errors_with_path
from gpmeasures.io.word_lists import parse_entries, read_entries

Sheet = pd.DataFrame | str | PathLike[str]

_TICKS = ("x", "×", "✓", "✔", "y")
#: A label column is read as ratings if more than this fraction of it is neither 1 nor 0.
_MIN_RATING_FRACTION = 0.2
#: Probabilities whose ratio is below this are one value, rounded differently by spreadsheets.
_MAX_ROUNDING_RATIO = 1.05


@dataclass(frozen=True)
class AnnotationParser:
    """A parser of annotation sheets, configured with the annotator's labelling conventions."""

    #: Custom words for yes and no, as in `da/ne`.
    verdicts: str | None = None
    empty_is_no: bool = False
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        self._parse_label_words()

    def read_sheet(self, sheet: Sheet) -> pd.DataFrame:
        """Return the distinct judged rows, with a numeric `label` or `rating` column."""
        if isinstance(sheet, pd.DataFrame):
            return self._parse_judgements(parse_entries(sheet, ["label"]))
        entries = read_entries(sheet, self.encoding, ["label"])
        with prefix_errors_with_path(Path(sheet)):
            return self._parse_judgements(entries)

    def _parse_label_words(self) -> dict[str, str]:
        if self.verdicts is None:
            return {}
        words = [word.strip().casefold() for word in self.verdicts.split("/")]
        if len(words) != 2 or "" in words or words[0] == words[1]:
            raise GpmeasuresError(
                f"`verdicts` must be two words, as in da/ne, not {self.verdicts!r}"
            )
        return {words[0]: "1", words[1]: "0"}

    def _parse_judgements(self, sheet: pd.DataFrame) -> pd.DataFrame:
        column = detect_target_column(sheet)
        if not has_nonempty_column(sheet, column):
            raise GpmeasuresError(
                "no row is judged: the sheet needs a filled column label or rating"
            )
        if column == "label":
            sheet, column = self._parse_labels(sheet)
        sheet = sheet.drop(columns={"label", "rating"} - {column}, errors="ignore")
        sheet = sheet.assign(**{column: cells.parse_numbers(sheet, column)}).dropna(subset=column)
        if "chance" in sheet:
            sheet = sheet.assign(
                chance=merge_inclusion_probabilities(sheet, build_item_keys(sheet))
            )
        sheet = sheet[
            ~pd.DataFrame({"key": build_item_keys(sheet), "value": sheet[column]}).duplicated()
        ]
        if (conflicts := build_item_keys(sheet).duplicated()).any():
            ngrams = format_truncated_list(sheet["ngram"][conflicts])
            raise GpmeasuresError(f"judged in two ways, with conflicting values: {ngrams}")
        return sheet

    def _parse_labels(self, sheet: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        """Return the parsed sheet and the name of its judgement column, "label" or "rating"."""
        raw_labels = cells.convert_to_strings(sheet["label"]).str.normalize("NFC").str.casefold()
        words = dict.fromkeys(_TICKS, "1") | {"n": "0"} | self._parse_label_words()
        sheet = sheet.assign(label=raw_labels.replace(words))
        try:
            values = cells.parse_numbers(sheet, "label")
        except GpmeasuresError as error:
            raise GpmeasuresError(
                f"{error}; pass custom words with `verdicts`, such as da/ne"
            ) from None
        filled_values = values[~np.isnan(values)]
        if (
            len(np.unique(filled_values)) > 2
            and np.mean(~np.isin(filled_values, (0, 1))) > _MIN_RATING_FRACTION
        ):
            warn("the column label contains graded numbers, so they are read as ratings")
            return sheet.assign(rating=values), "rating"
        values = cells.parse_binary_labels(sheet, "label")
        if np.isnan(values).any() and filled_values.all() and not self.empty_is_no:
            raise GpmeasuresError(
                "the sheet has only ticks, and an empty cell is not judged; "
                "pass `empty_is_no` if empty means no"
            )
        return sheet.assign(label=np.nan_to_num(values) if self.empty_is_no else values), "label"


def build_item_keys(rows: pd.DataFrame, by_group: bool = True) -> pd.Series[str]:
    """Return the lowercase item key of each row: its n-gram, prefixed by any group."""
    keys = rows["ngram"].str.lower()
    return (
        cells.convert_to_strings(rows["group"]).str.lower() + "\t" + keys
        if by_group and has_nonempty_column(rows, "group")
        else keys
    )


def merge_inclusion_probabilities(rows: pd.DataFrame, keys: pd.Series[str]) -> FloatArray:
    """Return one `chance` for all the rows that have the same key, or NaN if none has one.

    Equal probabilities are copies from one sample. Different ones come from different samples, each
    of which represents all candidates, so the weights 1 / `chance` are summed.
    """
    samples = pd.DataFrame({"key": keys.array, "chance": parse_inclusion_probabilities(rows)})
    samples = samples.dropna().sort_values("chance")
    is_copy = samples["chance"] < _MAX_ROUNDING_RATIO * samples.groupby("key")["chance"].shift()
    samples = samples.assign(weight=1 / samples["chance"])[~is_copy]
    totals = samples.groupby("key").agg(
        chance=("chance", "min"), weight=("weight", "sum"), count=("chance", "size")
    )
    # A single probability is returned unchanged, without the rounding error of two divisions.
    merged = totals["chance"].where(totals["count"] == 1, 1 / totals["weight"])
    return cells.convert_to_floats(merged.reindex(keys))


def join_judgements(
    table: pd.DataFrame, sheets: Sheet | Sequence[Sheet], parser: AnnotationParser
) -> pd.DataFrame:
    """Return `table` with its labels or ratings replaced by those of `sheets`."""
    sheet_list = [sheets] if isinstance(sheets, pd.DataFrame | str | PathLike) else sheets
    judgements = pd.concat(list(map(parser.read_sheet, sheet_list)), ignore_index=True)
    if "label" in judgements and "rating" in judgements:
        raise GpmeasuresError("some sheets have labels, and some ratings")
    require_columns(table, ["ngram"])
    column = detect_target_column(judgements)
    by_group = has_nonempty_column(judgements, "group") and has_nonempty_column(table, "group")
    judgements = judgements.set_axis(pd.Index(build_item_keys(judgements, by_group)))
    if (is_disputed := judgements[column].groupby(level=0).transform("nunique") > 1).any():
        ngrams = format_truncated_list(judgements["ngram"][is_disputed].unique())
        raise GpmeasuresError(
            f"the sheets disagree on {ngrams}; merge them first, with gpmeasures agreement"
        )
    judgements = judgements.assign(
        chance=merge_inclusion_probabilities(judgements, judgements.index.to_series())
    )
    judgements = judgements[~judgements.index.duplicated()]
    keys = build_item_keys(table, by_group)
    if (is_unknown := ~judgements.index.isin(keys)).all():
        raise GpmeasuresError("no judged row is in the table; is it the one that was sampled?")
    if is_unknown.any():
        ngrams = format_truncated_list(judgements["ngram"][is_unknown])
        warn(f"judged, but not in the table: {ngrams}")
    new_columns = {
        name: judgements[name].reindex(keys).array
        for name in (column, "chance", "type", "fold")
        if has_nonempty_column(judgements, name)
    }
    return table.drop(columns=["label", "rating", "chance"], errors="ignore").assign(**new_columns)
