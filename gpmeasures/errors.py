"""The exception and warning classes, and the validators that raise them.

A message names a Python parameter in backticks. The command line replaces it by its flag.
"""

import logging
import math
import re
import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral, Real
from typing import Any
lazy from importlib.metadata import requires

#: The logger of `log_note`. The command line prints its records.
LOGGER = logging.getLogger("gpmeasures")


class GpmeasuresError(ValueError):
    """Invalid input. The message is one line and names the cause."""


class FormatVersionError(GpmeasuresError):
    """A stored file has a newer format version than this release supports."""


class GpmeasuresWarning(UserWarning):
    """A problem with the input that does not stop the operation, such as skipped rows."""


def warn(message: str) -> None:
    """Issue a `GpmeasuresWarning`."""
    warnings.warn(message, GpmeasuresWarning, stacklevel=2)


def log_note(message: str) -> None:
    """Log, at the level INFO, how valid input was interpreted, such as its detected columns."""
    LOGGER.info(message)


def format_truncated_list(names: Iterable[object], max_count: int = 5) -> str:
    """Join the first `max_count` of `names` with commas, and append the number of the others."""
    texts = [str(name) for name in names]
    suffix = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(texts[:max_count]) + suffix


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the known name that is closest to `name`, or ""."""
    spellings = {option.casefold(): option for option in known_names}
    key = name.casefold()
    # difflib gives a low similarity to transposed letters, the commonest typo in a short name.
    matches = [option for option in spellings if sorted(option) == sorted(key)]
    matches += get_close_matches(key, spellings, n=1)
    return f"; did you mean {spellings[matches[0]]}?" if matches else ""


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import an optional `module`, or raise an error that lists the packages of its `extra`."""
    try:
        return import_module(module)
    except ImportError:
        # Naming the packages works even if gpmeasures was not installed from a package index.
        entries = (entry.partition(";") for entry in requires("gpmeasures") or ())
        packages = [
            f'"{requirement.strip()}"'
            for requirement, _, marker in entries
            if extra in re.findall(r"\w+", marker)
        ]
        raise GpmeasuresError(
            f"{purpose} needs the extra {extra}; run: pip install {' '.join(packages)}"
        ) from None


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise unless the parameter `name` has one of the values `choices`."""
    if value not in choices:
        raise GpmeasuresError(f"`{name}` must be one of {' '.join(choices)}, not {value!r}")


def check_range[Number: (int, float)](
    name: str, value: Any, minimum: Number, maximum: Number | None = None
) -> Number:
    """Return `value` as the type of `minimum`, or raise if it is outside the inclusive range."""
    is_integer = isinstance(minimum, int)
    is_number = isinstance(value, Integral if is_integer else Real) and not isinstance(value, bool)
    if not (is_number and minimum <= value <= (math.inf if maximum is None else maximum)):
        expected = "an integer" if is_integer else "a number"
        limits = (
            f"of at least {minimum:,}" if maximum is None else f"from {minimum:,} to {maximum:,}"
        )
        raise GpmeasuresError(f"`{name}` must be {expected} {limits}, not {value!r}")
    return type(minimum)(value)


def check_field_ranges(options: object, **ranges: tuple[float, float | None]) -> None:
    """Apply `check_range` to fields of a frozen dataclass. A field that is None is skipped."""
    for name, (minimum, maximum) in ranges.items():
        if (value := getattr(options, name)) is not None:
            # The conversion matters: NumPy's numbers cannot be serialized as JSON.
            object.__setattr__(options, name, check_range(name, value, minimum, maximum))


def check_format_version(source: object, version: int, supported: int) -> None:
    """Raise if the stored file `source` has a newer format version than `supported`."""
    if version > supported:
        raise FormatVersionError(
            f"{source} has format version {version}, but this gpmeasures reads up to "
            f"{supported}; upgrade it"
        )


def check_top(top: int | None) -> None:
    """Raise unless `top` is None or a positive integer."""
    if top is not None:
        check_range("top", top, 1)
