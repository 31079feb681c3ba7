"""Word segmentation of the scripts that are written without spaces, with ICU's dictionaries."""

import re
from typing import Any

lazy from icu4py.breakers import WordBreaker
lazy from pyarrow import compute

from gpmeasures.corpus.language_profile import strip_region
from gpmeasures.errors import GpmeasuresError
lazy from gpmeasures.corpus.arrays import to_numpy, transform_matches

#: The letters and marks of Thai, Lao, Burmese, Khmer, kana and Han, as ranges of a regex class.
UNSPACED_LETTERS = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
    "\u3005-\u3007\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
#: The Tibetan letters and marks, and the tsheg, which ends a syllable.
TIBETAN_LETTERS, TSHEG = "\u0f40-\u0fbc", "\u0f0b"
#: The zero-width space, which the tokenizer reads as a boundary without a space.
ZERO_WIDTH_SPACE = "\u200b"

_UNSPACED_LANGUAGES = ("ja", "th", "zh")
_UNSPACED_RUN = f"[{UNSPACED_LETTERS}]+"
_SEPARATED_LETTERS = f"[{UNSPACED_LETTERS}][ \t\u3000{ZERO_WIDTH_SPACE}]+[{UNSPACED_LETTERS}]"
#: The number of characters from which a file's segmentation is detected.
_SAMPLE_LENGTH = 20_000
#: Text with spaces counts as segmented if ICU finds fewer words than this per run of letters.
_MAX_WORDS_PER_RUN = 2
#: Tibetan counts as segmented up to this mean number of syllables per run of letters.
_MAX_SYLLABLES_PER_RUN = 3


def is_segmentation_enabled(language: str | None) -> bool:
    """Return whether `language` is written without spaces or is unknown."""
    return not language or strip_region(language) in _UNSPACED_LANGUAGES


def insert_word_separators(text: str, separator: str) -> str:
    """Return `text` with `separator` around each word of an unspaced script."""
    return re.sub(
        _UNSPACED_RUN, lambda run: separator.join(["", *WordBreaker(run[0], "und"), ""]), text
    )


def segment_file(lines: Any, file_name: str) -> Any:
    """Put ZERO_WIDTH_SPACE between the words of one file's Arrow `lines`, unless it is segmented.

    Python sees only samples and the lines that need it, since most text has few or none.
    """
    _check_tibetan_is_segmented(_join_sample(lines), file_name)
    unspaced_lines = lines.filter(compute.match_substring_regex(lines, _UNSPACED_RUN))
    if not len(unspaced_lines) or _is_segmented(_join_sample(unspaced_lines)):
        return lines
    return transform_matches(
        lines, _UNSPACED_RUN, lambda line: insert_word_separators(line, ZERO_WIDTH_SPACE)
    )


def _join_sample(lines: Any) -> str:
    """Return the first `_SAMPLE_LENGTH` characters of the Arrow `lines`."""
    ends = to_numpy(compute.utf8_length(lines[:_SAMPLE_LENGTH])).cumsum()
    return "\n".join(lines[: ends.searchsorted(_SAMPLE_LENGTH) + 1].to_pylist())[:_SAMPLE_LENGTH]


def _is_segmented(sample: str) -> bool:
    if not re.search(_SEPARATED_LETTERS, sample):
        return False
    # Thai has spaces between phrases, so spaces alone do not show that words are separated.
    runs = re.findall(_UNSPACED_RUN, sample)
    word_count = sum(len(list(WordBreaker(run, "und"))) for run in runs)
    return word_count < _MAX_WORDS_PER_RUN * len(runs)


def _check_tibetan_is_segmented(sample: str, file_name: str) -> None:
    runs = re.findall(f"[{TIBETAN_LETTERS}{TSHEG}]+", sample)
    is_tibetan = 2 * sum(map(len, runs)) > len(sample)
    if is_tibetan and sample.count(TSHEG) > _MAX_SYLLABLES_PER_RUN * len(runs):
        raise GpmeasuresError(
            f"{file_name}: Tibetan needs word segmentation; "
            "put spaces between the words first, for example with botok"
        )
