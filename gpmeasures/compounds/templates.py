"""Templates, which combine the translations of two constituents into an English phrase."""

import re
from collections.abc import Iterable
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.text import prefix_errors_with_path, read_text

type TemplateSource = str | PathLike[str] | Iterable[str]

#: The positions of the two constituents in a compound.
FIRST, LAST = range(2)
POSSESSIVE = "'s"
#: The separators that join two words into one token.
CLOSED, HYPHEN = "", "-"

_MAX_TEMPLATES = 200
_MAX_SEPARATOR_WORDS = 4
_SLOT_PATTERN = re.compile(r"(?:(PL|ADJ|ING)\()?E([12])((?: E\2)?)(?(1)\))")
_SEPARATOR_PATTERN = re.compile(rf"|-|(?:'s)? (?:[^\W\d_]+ ){{0,{_MAX_SEPARATOR_WORDS}}}")
_VOWEL_SOUND_PATTERN = re.compile("(?!uni|us[eua]|eu|one)[aeiou]|hour|hono|heir")


class Slot(NamedTuple):
    """A placeholder for the translation of one constituent."""

    #: `FIRST` or `LAST`.
    position: int
    word_count: int
    #: PL, ADJ, ING, or None for the base form.
    form: str | None


class Shape(NamedTuple):
    """The properties of a template that determine which phrases an index counts."""

    left_length: int
    separator: str
    right_length: int

    @property
    def separator_words(self) -> list[str]:
        return self.separator.split()

    @property
    def is_single_token(self) -> bool:
        return self.separator in (CLOSED, HYPHEN)


class Template(NamedTuple):
    """Two slots, from left to right, and the text that separates them."""

    text: str
    slots: tuple[Slot, ...]
    separator: str

    @classmethod
    def from_text(cls, text: str) -> Template:
        """Parse a template such as `E2 of the PL(E1)`."""
        text = " ".join(text.replace("’", "'").split())
        slots = tuple(
            Slot(int(number) - 1, 2 if repetition else 1, form or None)
            for form, number, repetition in _SLOT_PATTERN.findall(text)
        )
        literals = _SLOT_PATTERN.sub("\0", text).split("\0")
        separator = "".join(literals).lower()
        has_both_slots = sorted(slot.position for slot in slots) == [FIRST, LAST]
        has_outer_text = literals[0] or literals[-1]
        if not has_both_slots or has_outer_text or not _SEPARATOR_PATTERN.fullmatch(separator):
            raise GpmeasuresError(
                f"'{text[:60]}' is no template: it needs E1 at one end and E2 at the other, with "
                f"up to {_MAX_SEPARATOR_WORDS} words between them, as in E2 of the PL(E1)"
            )
        if separator in (CLOSED, HYPHEN) and any(slot.word_count > 1 for slot in slots):
            raise GpmeasuresError(f"'{text}' is no template: only single words can be joined")
        return cls(text, slots, re.sub(r"\ban\b", "a", separator))

    @property
    def shape(self) -> Shape:
        return Shape(self.slots[0].word_count, self.separator, self.slots[1].word_count)

    def fill_slots(self, left: str, right: str) -> str:
        """Return the phrase, with the possessive ending and the article adapted to its words."""
        separator = self.separator
        if separator.startswith(POSSESSIVE) and left.endswith("s") and self.slots[0].form == "PL":
            separator = separator.replace(POSSESSIVE, "'", 1)
        if separator.endswith(" a ") and _VOWEL_SOUND_PATTERN.match(right):
            separator = separator[:-1] + "n "
        return left + separator + right


def load_templates(source: TemplateSource | None = None, encoding: str = "utf-8") -> list[Template]:
    """Return the built-in templates and those of `source`, in which `!template` removes one."""
    if isinstance(source, str | PathLike):
        with prefix_errors_with_path(Path(source)):
            return load_templates(read_text(Path(source), encoding).split("\n"))
    built_in = (resources.files("gpmeasures.compounds") / "templates.txt").read_text("utf-8")
    templates: dict[str, Template] = {}
    for line in (*built_in.split("\n"), *(source or ())):
        if text := line.partition("#")[0].strip():
            template = Template.from_text(text.removeprefix("!"))
            if text.startswith("!"):
                templates.pop(template.text, None)
            else:
                templates.setdefault(template.text, template)
    if not 0 < len(templates) <= _MAX_TEMPLATES:
        raise GpmeasuresError(
            f"there must be 1 to {_MAX_TEMPLATES} templates, not {len(templates):,}"
        )
    return list(templates.values())
