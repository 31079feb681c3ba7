"""Patterns that extend a bigram measure to n-grams (Petrović, Šnajder and Dalbelo Bašić 2010).

Each pattern takes a template of `definitions` and the n-gram length n, and returns formula text.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from gpmeasures.dataset.schema import STOP_COLUMNS, get_count_column_name


class Pattern(NamedTuple):
    """An extension pattern, with its name in the paper."""

    extend: Callable[[str, int], str]
    published_as: str
    summary: str
    #: Whether it applies only to a measure that has a natural generalisation to n parts.
    is_natural: bool = False


def _fill_template(template: str, observed: str, parts: list[str]) -> str:
    """Return the measure of the count `observed`, given the counts of its independent `parts`."""
    part_count = len(parts)
    product = f"({' * '.join(parts)})"
    scale = " * ".join(["N"] * (part_count - 1))
    square_roots = {2: f"sqrt({product})", 4: f"sqrt(sqrt({product}))"}
    text = template.format(
        O=observed,
        E=f"({product} / ({scale}))",
        ratio=f"({observed} * {scale} / {product})",
        f1=parts[0],
        f2=parts[-1],
        k=part_count,
        npmi_factor=f"{part_count - 1} *" if part_count > 2 else "",
        total=f"({' + '.join(parts)})",
        largest=reduce("max({}, {})".format, parts),
        root=square_roots.get(part_count, f"{product}^(1 / {part_count})"),
    )
    return f"({text})"


def _format_mean(terms: Iterable[str]) -> str:
    unique = list(dict.fromkeys(terms))
    return unique[0] if len(unique) == 1 else f"({' + '.join(unique)}) / {len(unique)}"


def _format_split_mean(template: str, n: int, positions: Iterable[int]) -> str:
    return _format_mean(
        _fill_template(
            template,
            get_count_column_name(0, n),
            [get_count_column_name(0, i), get_count_column_name(i, n)],
        )
        for i in positions
    )


def _extend_by_words(template: str, n: int) -> str:
    return _fill_template(
        template, get_count_column_name(0, n), [get_count_column_name(i, i + 1) for i in range(n)]
    )


def _extend_by_pairs(template: str, n: int) -> str:
    words = [get_count_column_name(i, i + 1) for i in range(n)]
    return _format_mean(
        _fill_template(template, get_count_column_name(i, i + 2), words[i : i + 2])
        for i in range(n - 1)
    )


def _extend_by_overlap(template: str, n: int) -> str:
    return _fill_template(
        template,
        get_count_column_name(0, n),
        [get_count_column_name(0, n - 1), get_count_column_name(1, n)],
    )


def _extend_by_bigrams(template: str, n: int) -> str:
    return _fill_template(
        template,
        get_count_column_name(0, n),
        [get_count_column_name(i, i + 2) for i in range(n - 1)],
    )


def _extend_around_stop_words(template: str, n: int) -> str:
    """Score the two words around the first run of inner stop words, or else all words.

    The score of two words is multiplied by n - 1, to match the scale of the other rows.
    """

    def score_pair(left: int, right: int) -> str:
        words = [get_count_column_name(left, left + 1), get_count_column_name(right, right + 1)]
        score = f"{n - 1} * {_fill_template(template, get_count_column_name(0, n), words)}"
        if right == n - 1:
            return score
        return f"if({STOP_COLUMNS[right]}, {score_pair(left, right + 1)}, {score})"

    text = _extend_by_words(template, n)
    for index in reversed(range(1, n - 1)):
        text = f"if({STOP_COLUMNS[index]}, {score_pair(index - 1, index + 1)}, {text})"
    return text


PATTERNS = {
    "words": Pattern(_extend_by_words, "G0", "over all words", is_natural=True),
    "splits": Pattern(
        lambda template, n: _format_split_mean(template, n, range(1, n)),
        "G5",
        "averaged over all splits in two",
    ),
    "ends": Pattern(
        lambda template, n: _format_split_mean(template, n, [1, n - 1]),
        "G1",
        "averaged over splitting off the first word and the last",
    ),
    "middle": Pattern(
        lambda template, n: _format_split_mean(template, n, [n // 2, (n + 1) // 2]),
        "G2",
        "averaged over the middle splits",
    ),
    "pairs": Pattern(_extend_by_pairs, "G3", "averaged over adjacent word pairs"),
    "overlap": Pattern(_extend_by_overlap, "G4", "between the first and the last n - 1 words"),
    "bigrams": Pattern(
        _extend_by_bigrams, "G6", "with adjacent word pairs as the parts", is_natural=True
    ),
    "stop": Pattern(
        _extend_around_stop_words,
        "stop-sensitive",
        "without inner stop words",
        is_natural=True,
    ),
}
