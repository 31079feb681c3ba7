import inspect
import re
from dataclasses import fields

import pytest

import gpmeasures
from gpmeasures.corpus.options import (
    CandidateKeywords,
    CandidateOptions,
    ReaderKeywords,
    ReaderOptions,
)
from gpmeasures.semantics.options import (
    COMPOSITION_KEYS,
    SPACE_KEYS,
    CompositionOptions,
    SpaceKeywords,
    SpaceOptions,
)


@pytest.mark.parametrize(
    ("keywords", "option_classes"),
    [
        (ReaderKeywords, [ReaderOptions]),
        (CandidateKeywords, [CandidateOptions]),
        (SpaceKeywords, [SpaceOptions, CompositionOptions]),
    ],
)
def test_keywords_match_dataclass_fields(keywords, option_classes):
    field_names = {field.name for options in option_classes for field in fields(options)}
    assert keywords.__optional_keys__ == field_names


def test_recorded_space_keys_match_dataclass_fields():
    assert tuple(field.name for field in fields(SpaceOptions)) == SPACE_KEYS
    assert tuple(field.name for field in fields(CompositionOptions)) == COMPOSITION_KEYS


@pytest.mark.parametrize(
    "name",
    [
        "count",
        "count_to_file",
        "compositionality",
        "extract",
        "score",
        "translate",
        "export",
        "to_sympy",
    ],
)
def test_docstring_describes_each_parameter(name):
    function = getattr(gpmeasures, name)
    documented = re.findall(r"^    \**(\w+): ", inspect.getdoc(function), re.MULTILINE)
    assert documented == list(inspect.signature(function).parameters)


@pytest.mark.parametrize(
    ("name", "arguments", "option", "expected"),
    [
        ("count", ["c.txt"], "min_frq", "min_freq"),
        ("count", ["c.txt"], "lexikon", "lexicon"),
        ("count_to_file", ["c.txt", "t.tsv"], "dimension", "dimensions"),
        ("compositionality", ["c.txt", ["red tape"]], "langauge", "language"),
        ("extract", ["t.tsv", "pmi"], "drop_fragment", "drop_fragments"),
        ("translate", ["word", "d.tsv"], "indx", "index"),
    ],
)
def test_misspelt_option_gets_suggestion(name, arguments, option, expected):
    with pytest.raises(gpmeasures.GpmeasuresError, match=f"{option}; did you mean {expected}"):
        getattr(gpmeasures, name)(*arguments, **{option: 1})


@pytest.mark.parametrize(("n", "expected"), [(3, (3,)), ("2-4", (2, 3, 4)), ("4,2", (2, 4))])
def test_candidate_options_parse_lengths(n, expected):
    assert CandidateOptions(n).lengths == expected


@pytest.mark.parametrize("n", ["2,70", [2, 70], "2-70", "0-2", "3-2", 6])
def test_candidate_options_reject_unsupported_length(n):
    with pytest.raises(gpmeasures.GpmeasuresError, match="n-grams have 1 to 5"):
        CandidateOptions(n)
