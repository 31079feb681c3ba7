"""The bundled data of each language: function words, elided forms and abbreviations.

A profile is a file `languages/CODE.toml`. Its lists are strings of lowercase words, separated by
whitespace. See LanguageProfile for the keys.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import Any

_PROFILE_DIRECTORY = resources.files("gpmeasures.corpus") / "languages"
#: The codes that share the profile of another code.
_PROFILE_ALIASES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs", "nb": "no", "nn": "no"}
#: Latin phrases of technical writing, whose words are stop words in some language.
LATIN_PHRASES = """
a_contrario a_fortiori a_posteriori a_priori ab_initio ad_hoc ad_interim ad_libitum ad_litem
ad_valorem ante_mortem de_facto de_iure de_jure de_minimis de_novo ex_ante ex_officio ex_parte
ex_post ex_situ ex_vivo in_absentia in_extremis in_ovo in_personam in_planta in_rem in_silico
in_situ in_utero in_vacuo in_vitro in_vivo inter_vivos intra_vires per_annum per_capita per_diem
per_os per_rectum per_se post_hoc post_mortem post_partum pro_bono pro_forma pro_rata sub_judice
sui_generis ultra_vires
"""


@dataclass(frozen=True)
class LanguageProfile:
    """The word lists of a language.

    A file may also have `respellings`: rules such as "ș:ş ț:ţ", each of which adds a second
    spelling of every word.
    """

    articles: frozenset[str] = frozenset()
    #: The words that link a noun to its genitive attribute, such as "of".
    genitive_markers: frozenset[str] = frozenset()
    #: The forms that are split from the start of a word, such as "l'".
    elisions: frozenset[str] = frozenset()
    #: The stop words that are content words in a corpus that often uses them as such.
    homographs: frozenset[str] = frozenset()
    #: The forms of function words. The four lists above are added to those of the file.
    stop_words: frozenset[str] = frozenset()
    #: The stop words that stand for all their inflected forms. The file marks them with `*`.
    inflecting_stop_words: frozenset[str] = frozenset()
    #: Pairs, written `first_second`, whose second word is a noun although it is a stop word.
    noun_contexts: frozenset[str] = frozenset()
    #: Pairs, written likewise, both of whose words are content words in that pair.
    phrases: frozenset[str] = frozenset()
    #: The words, other than those known to simplemma, whose period does not end a sentence.
    abbreviations: frozenset[str] = frozenset()
    #: Corrections of simplemma's lemmas, written `form:lemma`.
    lemmas: Mapping[str, str] = field(default_factory=dict)
    #: Whether a noun usually precedes the adjectives that agree with it.
    is_head_first: bool = False
    #: Whether nouns are inflected for several grammatical cases.
    has_noun_cases: bool = False
    #: Whether the lower case of I is the dotless i.
    has_dotless_i: bool = False
    #: Whether every noun starts with a capital, as in German.
    capitalizes_nouns: bool = False


def strip_region(language: str) -> str:
    """Return the lowercase language code without its region, such as "pt" for "pt_BR"."""
    return language.lower().replace("_", "-").partition("-")[0]


@cache
def list_language_codes() -> list[str]:
    """Return the sorted codes that have a profile."""
    codes = {path.name.removesuffix(".toml") for path in _PROFILE_DIRECTORY.iterdir()}
    return sorted(codes | _PROFILE_ALIASES.keys())


@cache
def load_profile(language: str | None) -> LanguageProfile:
    """Return the profile of `language`, or an empty one if it has none."""
    code = strip_region(language or "")
    if code not in list_language_codes():
        return LanguageProfile()
    path = _PROFILE_DIRECTORY / f"{_PROFILE_ALIASES.get(code, code)}.toml"
    entries = tomllib.loads(path.read_text("utf-8"))
    flags = {key: entries.pop(key) for key in list(entries) if isinstance(entries[key], bool)}
    respellings = entries.pop("respellings", ())
    lemmas = _parse_mapping(entries.pop("lemmas", ""))
    lists: dict[str, Any] = {
        key: _add_respellings(text, respellings) for key, text in entries.items()
    }
    marked_words = lists["stop_words"].union(
        *(lists.get(key, ()) for key in ("articles", "genitive_markers", "elisions", "homographs"))
    )
    lists["stop_words"] = frozenset(word.removesuffix("*") for word in marked_words)
    lists["inflecting_stop_words"] = frozenset(
        word.removesuffix("*") for word in marked_words if word.endswith("*")
    )
    return LanguageProfile(**lists, **flags, lemmas=lemmas)


def _parse_mapping(text: str) -> dict[str, str]:
    return dict(item.split(":") for item in text.split())


def _add_respellings(text: str, respellings: Sequence[str]) -> frozenset[str]:
    """Return the words of `text` in their own spelling and in each of `respellings`."""
    words = set(text.split())
    for rule in map(_parse_mapping, respellings):
        pieces = re.split(f"({'|'.join(rule)})", text)
        words.update("".join(rule.get(piece, piece) for piece in pieces).split())
    return frozenset(words)
