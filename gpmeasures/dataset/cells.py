"""Conversion of hand-typed cells to numbers, binary labels and text."""

from numbers import Number
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpmeasures.array_types import BoolArray, FloatArray
from gpmeasures.dataset.schema import COUNT_COLUMNS
from gpmeasures.errors import GpmeasuresError

#: The name of an index that holds the line numbers of a file.
LINE_INDEX_NAME = "line"

_MISSING_VALUES = ["", "na", "n/a", "#n/a", "nan"]
_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[-+]?inf"
_SEPARATOR = "[.,'’ \u00a0\u202f]"
_THOUSANDS = f"-?[1-9][0-9]{{0,2}}({_SEPARATOR}[0-9]{{3}})+"
_BOOLEANS = {"yes": "1", "true": "1", "no": "0", "false": "0"}


def raise_row_error(
    table: pd.DataFrame, is_invalid: ArrayLike, template: str, *columns: str
) -> NoReturn:
    """Raise an error for the first invalid row, formatting `template` with its `columns`."""
    positions = np.flatnonzero(is_invalid)
    first = int(positions[0])
    location = f"{'line' if table.index.name == LINE_INDEX_NAME else 'row'} {table.index[first]}"
    if "ngram" in table:
        location += f" ({table['ngram'].iloc[first]})"
    message = template.format(*(table[column].iloc[first] for column in columns))
    suffix = f" (and {len(positions) - 1:,} more rows)" if len(positions) > 1 else ""
    raise GpmeasuresError(f"{location}: {message}{suffix}")


def convert_to_strings(cells: pd.Series[Any]) -> pd.Series[str]:
    """Return `cells` as stripped strings, with "" for missing values."""
    return cells.astype("str").fillna("").str.strip()


def convert_to_floats(cells: pd.Series[Any]) -> FloatArray:
    """Return numeric `cells` as a float array, with NaN for missing values."""
    return np.asarray(cells.to_numpy(np.float64, na_value=np.nan), np.float64)


def convert_to_integers(values: FloatArray) -> Any:
    """Return `values` as int64, or as pandas' nullable Int64 if any is NaN."""
    if np.isnan(values).any():
        return pd.Series(values).astype("Int64").array
    return values.astype(np.int64)


def parse_numbers(table: pd.DataFrame, column: str, is_count: bool = False) -> FloatArray:
    """Parse a column as floats, with NaN for empty cells. Decimal commas are accepted.

    A count may have thousands separators. Any other column may have yes/no or true/false.
    These rules apply to text only: a cell that is a number keeps its value.
    """
    values = table[column]
    is_boolean_count = is_count and pd.api.types.is_bool_dtype(values)
    if pd.api.types.is_numeric_dtype(values) and not is_boolean_count:
        return convert_to_floats(values)
    is_number = find_numbers(values)
    if not is_number.any():
        return _parse_text_numbers(table, column, is_count)
    # A placeholder keeps each row, since the format of a text is inferred from the whole column.
    texts = table.assign(**{column: values.astype(object).mask(is_number, "0")})
    numbers = _parse_text_numbers(texts, column, is_count).copy()
    numbers[is_number] = values.to_numpy(object)[is_number]
    return numbers


def find_numbers(cells: pd.Series[Any]) -> BoolArray:
    """Return a mask of the `cells` that are typed as numbers, which excludes Booleans."""
    if isinstance(cells.dtype, pd.StringDtype):
        return np.zeros(len(cells), bool)
    flags = [not isinstance(cell, bool) and isinstance(cell, Number) for cell in cells.tolist()]
    return np.array(flags, np.bool_)


def parse_binary_labels(table: pd.DataFrame, column: str) -> FloatArray:
    """Parse a column of 1/0, yes/no or true/false as 1.0 and 0.0, with NaN for empty cells."""
    values = parse_numbers(table, column)
    if (is_invalid := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        raise_row_error(table, is_invalid, f"{column} is '{{}}', but must be 1, 0 or empty", column)
    return values


def _parse_text_numbers(table: pd.DataFrame, column: str, is_count: bool) -> FloatArray:
    strings = convert_to_strings(table[column])
    if not strings.str.fullmatch("[0-9]+").all():
        strings = strings.str.lower().str.replace("−", "-")
        strings = strings.mask(strings.isin(_MISSING_VALUES), "nan")
        if is_count:
            strings = _remove_thousands_separators(table, column, strings)
        else:
            strings = strings.replace(_BOOLEANS)
            _check_decimal_commas(table, column, strings)
        strings = strings.str.replace(",", ".")
        if (is_invalid := ~strings.str.fullmatch(f"{_NUMBER}|nan")).any():
            raise_row_error(table, is_invalid, f"{column} is '{{}}', which is not a number", column)
    return convert_to_floats(strings.astype("float64[pyarrow]"))


def _remove_thousands_separators(
    table: pd.DataFrame, column: str, strings: pd.Series[str]
) -> pd.Series[str]:
    # A count has no decimals, so 1.234 is 1234, unless every cell is written like 12.000.
    if strings.str.fullmatch("[0-9]+[.,]000|nan").all() and _has_decimals(table, column, strings):
        return strings
    digits = strings.str.replace(_SEPARATOR, "", regex=True)
    return strings.mask(strings.str.fullmatch(_THOUSANDS), digits)


def _has_decimals(table: pd.DataFrame, column: str, strings: pd.Series[str]) -> bool:
    """Return whether counts such as 9,000 have three decimals, as the other counts show."""
    is_present = strings != "nan"
    if not is_present.any() or not strings[is_present].str.fullmatch(_THOUSANDS).all():
        return True
    separator = f"[{strings[is_present].iloc[0][-4]}]"
    others = table.filter(COUNT_COLUMNS).astype(object).melt()["value"]
    is_number = find_numbers(others)
    texts = convert_to_strings(others[~is_number])
    if texts.str.fullmatch(f"(0|[0-9]{{4,}}){separator}000").any():
        return True
    is_grouped = texts.str.fullmatch(f"[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+")
    if (is_grouped & ~texts.str.fullmatch(f"[0-9]+{separator}000")).any():
        return False
    # No count exceeds N.
    plain_counts = convert_to_floats(pd.to_numeric(texts[texts.str.fullmatch("[0-9]+")]))
    max_count = max([0, *plain_counts, *others[is_number].dropna()])
    if column == "N" and max_count > strings[is_present].str[:-4].astype(int).max():
        return False
    message = f"{column} is '{{}}', which may be thousands or decimals; write it with digits only"
    raise_row_error(table, is_present, message, column)


def _check_decimal_commas(table: pd.DataFrame, column: str, strings: pd.Series[str]) -> None:
    has_comma = strings.str.contains(",")
    if has_comma.any() and strings[has_comma].str.fullmatch(_THOUSANDS).all():
        message = f"{column} is '{{}}', which may be thousands or decimals; write it with no comma"
        raise_row_error(table, has_comma, message, column)
