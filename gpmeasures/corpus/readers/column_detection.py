"""Inferring which columns of a vertical file hold the word, its lemma and its tag."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from gpmeasures.corpus.tagsets import detect_tag_mapping
from gpmeasures.errors import GpmeasuresError

type Column = Sequence[str]

#: Two columns are equivalent if they agree in at least this fraction of the rows.
_MIN_AGREEMENT = 0.9
#: Sketch Engine's lempos is a lemma with a part-of-speech suffix, as in `tape-n`.
_LEMPOS = "(.+)-[a-z]"


def infer_columns(rows: Sequence[Sequence[str]], tag_map: Mapping[str, str]) -> tuple[str, ...]:
    """Return the column names for the cells of some token lines, with `_` for an unused column."""
    if not rows:
        return ("word",)
    column_count = sorted(map(len, rows))[len(rows) // 2]
    full_rows = [[cell.strip() for cell in row] for row in rows if len(row) >= column_count]
    columns = list(zip(*full_rows, strict=False))[:column_count]
    has_ids = column_count > 1 and all(cell.isdecimal() for cell in columns[0])
    word_index = int(has_ids)
    names = {word_index: "word"}
    unassigned = {index: columns[index] for index in range(word_index + 1, column_count)}

    words = [word.lower() for word in columns[word_index]]
    lemma_columns = {
        index: _extract_lemmas(column)
        for index, column in unassigned.items()
        if _is_majority(map(_is_lemma, words, column, strict=True))
    }
    if lemma_columns:
        index = _select_lemma_column(words, lemma_columns)
        names[index] = "lempos" if _is_lempos(columns[index]) else "lemma"
    unassigned = {index: unassigned[index] for index in unassigned if index not in lemma_columns}
    if (tag_index := _select_tag_column(unassigned, tag_map)) is not None:
        names[tag_index] = "tag"
    return tuple(names.get(index, "_") for index in range(max(names) + 1))


def _select_lemma_column(words: Column, columns: Mapping[int, Column]) -> int:
    """Return the index of the column that differs most from `words`; raise if that is ambiguous.

    Each other column must be a variant of it or of `words`, or precede it as a normalized spelling.
    """
    # A tie goes to the later column, since a sample may have no inflected word.
    selected = min(columns, key=lambda index: (_compute_agreement(words, columns[index]), -index))
    lemmas = columns[selected]
    for index, column in columns.items():
        # Where a lemma differs from its word, a stem usually only truncates the word.
        precedes_stem = _is_majority(
            word.startswith(lemma)
            for word, cell, lemma in zip(words, column, lemmas, strict=True)
            if cell != word
        )
        is_normalized = column == words or (index < selected and not precedes_stem)
        if not is_normalized and _compute_agreement(column, lemmas) < _MIN_AGREEMENT:
            first, second = sorted([index + 1, selected + 1])
            raise GpmeasuresError(
                f"either of the columns {first} and {second} may hold the lemma; name the columns "
                "with `columns`, as in word,_,lemma,tag"
            )
    return selected


def _select_tag_column(columns: Mapping[int, Column], tag_map: Mapping[str, str]) -> int | None:
    """Return the index of the first column of known tags, or of its Universal equivalent."""
    universal_tags = {}
    for index, column in columns.items():
        mapping = detect_tag_mapping(Counter(column), tag_map).universal_tags
        # Punctuation is no evidence, since "-" is also the placeholder for an empty cell.
        is_known = [cell in mapping for cell in column if re.search(r"[^\W_]", cell)]
        if _is_majority(is_known) and 4 * len(is_known) > len(column):
            universal_tags[index] = [mapping.get(cell, "") for cell in column]
    if not universal_tags:
        # Unknown tags raise an error later; ignoring them would silently change the candidates.
        return next((index for index in columns if any(map(_has_letter, columns[index]))), None)
    first_index = min(universal_tags)
    for index, tags in universal_tags.items():
        # A column that disagrees with the first describes another token, such as the head.
        is_universal = _compute_agreement(tags, columns[index]) >= _MIN_AGREEMENT
        if is_universal and _compute_agreement(tags, universal_tags[first_index]) > 0.5:
            return index
    return first_index


def _is_lemma(word: str, cell: str) -> bool:
    """Return whether `cell` starts like `word` and is not a tag, such as NOUN for "note"."""
    is_tag = cell.isupper() and cell.lower() != word
    return cell == "<unknown>" or (word[:2] == cell[:2].lower()[: len(word)] and not is_tag)


def _is_lempos(column: Column) -> bool:
    return _is_majority(bool(re.fullmatch(_LEMPOS, cell)) for cell in column)


def _extract_lemmas(column: Column) -> list[str]:
    """Return the cells of `column` in lowercase, and without their suffix if it is a lempos."""
    if _is_lempos(column):
        column = [re.sub(f"^{_LEMPOS}$", r"\1", cell) for cell in column]
    return [cell.lower() for cell in column]


def _has_letter(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _compute_agreement(first: Column, second: Column) -> float:
    return sum(map(str.__eq__, first, second, strict=True)) / len(first)


def _is_majority(flags: Iterable[bool]) -> bool:
    counts = Counter(flags)
    return counts[True] > counts[False]
