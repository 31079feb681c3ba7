"""The Python API that the first release documented. These lists may only grow."""

import inspect
import signal
from annotationlib import Format
from functools import partial
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest
from snapshots.inputs import (
    CORPUS,
    DICTIONARY,
    GOLD,
    RATINGS,
    RELEASED_DIRECTORY,
    SMALL_PLAN,
    SMALL_SEARCH,
    TERMS,
    VERSION_1_DIRECTORY,
    read_stored_rows,
    select_bigrams,
    write_conllu,
)

import gpmeasures

PUBLIC_NAMES = """
    Comparison EvolvedMeasure Formula GpmeasuresError GpmeasuresWarning Inspection Interrupted Run
    Settings Space Translator agreement average_precision best_f1 catalogue choice_sheet classic
    compare compositionality count count_to_file evolve export export_comparison extract
    find_compounds inspect load_run load_space load_sweep mark parse plot_learning
    plot_precision_recall plot_tree read_table sample sample_table save_run score serve_workbench
    silver_standard spearman sweep to_sympy top1 translate translation_table write_report
    write_sheets write_table
"""
#: Each parameter is accepted by position and by name; `_` is accepted by position only.
POSITIONAL_PARAMETERS = {
    "Translator": "dictionary",
    "agreement": "sheets",
    "average_precision": "scores labels",
    "best_f1": "scores labels",
    "catalogue": "length",
    "choice_sheet": "comparison",
    "classic": "name length",
    "compare": "run table",
    "compositionality": "corpus labels",
    "count": "corpus",
    "count_to_file": "corpus output",
    "evolve": "table",
    "export": "formula to",
    "export_comparison": "comparison to",
    "extract": "_ measure",
    "find_compounds": "dictionary source_corpus",
    "inspect": "run",
    "load_run": "_",
    "load_space": "_",
    "load_sweep": "_",
    "mark": "corpus terms",
    "parse": "text",
    "plot_learning": "run path",
    "plot_precision_recall": "comparison path",
    "plot_tree": "formula path",
    "read_table": "path",
    "sample": "table size",
    "save_run": "run folder",
    "score": "table measure",
    "serve_workbench": "_",
    "silver_standard": "comparison sheet",
    "spearman": "scores ratings",
    "sweep": "plan table",
    "to_sympy": "formula",
    "top1": "scores labels groups",
    "translate": "words dictionary",
    "translation_table": "dictionary",
    "write_report": "_",
    "write_sheets": "sheet output annotators overlap",
    "write_table": "table path",
}
DEFAULT_SETTINGS = {
    "preset": "default",
    "seed": 0,
    "objective": None,
    "population": 500,
    "generations": 200,
    "patience": 40,
    "max_size": 50,
    "runs": 4,
    "parsimony": 0.02,
    "precision_weight": 0.25,
    "mutation_rate": 0.4,
    "operators": ["+", "-", "*", "/", "ln", "if"],
    "classic_seeds": True,
    "sum_steps": 150,
    "seed_formulas": [],
    "counts_only": False,
    "terminals": [],
    "stop_words": [],
    "validation_share": 0.25,
}
SETTINGS = DEFAULT_SETTINGS | SMALL_SEARCH | {"seed_formulas": ["f_ab / f_b"], "objective": "f1"}
SPLIT_SETTINGS = {"test": True, "folds": 2}
READER_OPTIONS = {
    "format": "text",
    "columns": [],
    "encoding": "utf-8",
    "wrapped": True,
    "document_per_file": True,
    "spacy": None,
    "tag_map": {},
    "jobs": 1,
}
LANGUAGE_OPTIONS = {"language": "en", "lemmas": {"bees": "bee"}, "stop_words": ["good"]}
CANDIDATE_OPTIONS = {
    "n": 2,
    "min_freq": 2,
    "patterns": [],
    "no_filter": False,
    "window": 1,
    "relations": [],
}
COUNT_OPTIONS = (
    READER_OPTIONS
    | LANGUAGE_OPTIONS
    | CANDIDATE_OPTIONS
    | {
        "lexicon": TERMS,
        "counts_only": False,
        "statistics": ["documents"],
        "cluster": None,
        "shard_size": 100_000,
    }
)
SPACE_OPTIONS = {
    "preset": "thesis",
    "contexts": "window",
    "span": 3,
    "words": 100,
    "context_words": 100,
    "weight": "ppmi",
    "smoothing": 0.5,
    "reduction": "svd",
    "dimensions": 5,
    "similarity": "cosine",
    "neighbours": 5,
    "dilation": 3.0,
}
TRANSLATOR_OPTIONS = READER_OPTIONS | {
    "corpus": RELEASED_DIRECTORY / "corpus",
    "index": "new.index",
    "language": "nb",
    "links": ["s", "e"],
    "splits": {"yngelkasse": "yngel+kasse"},
    "templates": None,
    "unattested": True,
}
SUMMARY_FIELDS = "tokens knew_stop_words rows entries entries_sought entries_found"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    return read_stored_rows("f1")


def assert_attributes(instance, dotted_names):
    """Raise AttributeError for the first of the space-separated `dotted_names` that is missing."""
    attrgetter(*dotted_names.split())(instance)


def test_package_exports_released_names():
    assert set(PUBLIC_NAMES.split()) - set(gpmeasures.__all__) == set()
    assert_attributes(gpmeasures, PUBLIC_NAMES)


@pytest.mark.parametrize("name", POSITIONAL_PARAMETERS)
def test_function_keeps_positional_parameters(name):
    expected_names = POSITIONAL_PARAMETERS[name].split()
    signature = inspect.signature(getattr(gpmeasures, name), annotation_format=Format.STRING)
    parameters = list(signature.parameters.values())
    for expected_name, parameter in zip(
        expected_names, parameters[: len(expected_names)], strict=True
    ):
        assert parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        assert expected_name in ("_", parameter.name)


def test_exceptions_keep_base_classes():
    assert issubclass(gpmeasures.GpmeasuresError, ValueError)
    assert issubclass(gpmeasures.GpmeasuresWarning, Warning)
    assert issubclass(gpmeasures.Interrupted, KeyboardInterrupt)


def test_settings_accepts_and_exposes_fields():
    settings = gpmeasures.Settings(**SETTINGS, **SPLIT_SETTINGS)
    for name, expected in (SETTINGS | SPLIT_SETTINGS).items():
        actual = getattr(settings, name)
        assert (
            sorted(actual) == sorted(expected) if isinstance(expected, list) else actual == expected
        )


def test_evolve_accepts_documented_parameters(table):
    sheet = table[["ngram"]].assign(label=table["label"].map({1: "da", 0: "ne"}))
    options = {"labels": sheet, "verdicts": "da/ne", "empty_is_no": False, "jobs": 1}
    run = gpmeasures.evolve(
        table, output="run", resume=False, overwrite=True, **options, **SETTINGS, **SPLIT_SETTINGS
    )
    assert isinstance(run, gpmeasures.Run)
    assert isinstance(run.formula, gpmeasures.Formula)
    assert isinstance(run.settings, gpmeasures.Settings)
    assert run.finished
    gpmeasures.save_run(run, "copy")
    assert str(gpmeasures.load_run("copy").formula) == str(run.formula)


def test_run_exposes_formula_of_each_length():
    run = gpmeasures.load_run(RELEASED_DIRECTORY / "two_lengths")
    for length in (2, 3):
        entry = run.outcome(length).chosen()
        assert entry.formula == gpmeasures.parse(entry.text)
        assert entry.formula.size == entry.size
        assert gpmeasures.inspect(run, length=length).formula == entry.formula


def test_interrupted_exposes_run(table):
    with pytest.raises(gpmeasures.Interrupted) as error:
        gpmeasures.evolve(
            table, progress=lambda *_: signal.raise_signal(signal.SIGINT), **SMALL_SEARCH
        )
    assert isinstance(error.value.run.formula, gpmeasures.Formula)


def test_compare_accepts_parameters_and_exposes_attributes():
    options = {"length": 2, "formulas": ["f_ab / f_b"], "trees": False, "k": 5, "opaque": 2.5}
    comparison = gpmeasures.compare(VERSION_1_DIRECTORY / "spearman", resamples=100, **options)
    assert isinstance(comparison, gpmeasures.Comparison)
    assert_attributes(comparison, "verdict best_classic against_trees")
    for test in (comparison.against_classic, comparison.against_regression):
        assert_attributes(test, "against figure p_value verdict test")
        assert_attributes(test.difference, "value low high")
    assert {"ngram", "rating", "predicted", "error"} <= set(comparison.errors)
    assert comparison.to_dict()["verdict"] == comparison.verdict
    assert {"kind", "spearman", "spearman_low", "spearman_high"} <= set(comparison.to_frame())
    assert "evolved" in comparison.to_frame().index


def test_comparison_exposes_kinds():
    table = select_bigrams(40).assign(type=["first", "second"] * 40)
    comparison = gpmeasures.compare(VERSION_1_DIRECTORY / "f1", table, resamples=100)
    assert {kind.name for kind in comparison.kinds} == {"first", "second"}
    assert_attributes(comparison.kinds[0], "cases figures")


def test_inspect_accepts_parameters_and_exposes_attributes():
    run_directory = VERSION_1_DIRECTORY / "f1"
    entry = gpmeasures.inspect(run_directory).front[0]
    inspection = gpmeasures.inspect(run_directory, length=2, size=entry.size, mistakes=2)
    assert isinstance(inspection, gpmeasures.Inspection)
    assert str(inspection.formula) == entry.text
    assert all(name in entry.text for name in inspection.reliance)
    assert -1 <= inspection.likeness["pmi"] <= 1
    for rows in (inspection.false_positives, inspection.false_negatives):
        assert rows[["ngram", "rank", "score"]].shape == (2, 3)


def test_silver_standard_exposes_attributes():
    comparison = gpmeasures.compare(VERSION_1_DIRECTORY / "top1", resamples=100)
    sheet = gpmeasures.choice_sheet(comparison).assign(label=1)
    assert_attributes(gpmeasures.silver_standard(comparison, sheet), "groups accepted p_values")


def test_report_functions_accept_documented_parameters(table):
    run = gpmeasures.load_run(VERSION_1_DIRECTORY / "f1")
    comparison = gpmeasures.compare(run, resamples=100)
    assert "\\toprule" in gpmeasures.export_comparison(comparison, "latex")
    assert "|" in gpmeasures.export_comparison(comparison, "markdown")
    assert gpmeasures.plot_tree(run.formula, "tree.svg").axes
    assert Path("tree.svg").exists()
    assert gpmeasures.plot_precision_recall(comparison).axes
    assert gpmeasures.plot_learning(run).axes
    page = gpmeasures.write_report(run, output="report.html", table=table)
    assert page == Path("report.html").read_text("utf-8")


def test_sweep_accepts_parameters_and_exposes_attributes(table):
    sweep = gpmeasures.sweep(SMALL_PLAN, table, output="sweep", jobs=1, cluster=None)
    assert list(sweep.results["formula"]) == list(gpmeasures.load_sweep("sweep").results["formula"])
    assert {"run", "formula", "size"} <= set(sweep.best)
    assert_attributes(sweep.effects[0], "setting means p_value")
    assert_attributes(sweep.structures[0], "text among_best among_others")


def test_count_accepts_parameters_and_exposes_summary():
    table = gpmeasures.count(CORPUS, **COUNT_OPTIONS)
    summary = gpmeasures.count_to_file(CORPUS, "table.tsv", **COUNT_OPTIONS)
    for name in SUMMARY_FIELDS.split():
        assert table.attrs["summary"][name] == getattr(summary, name)
    assert summary.rows == len(table) == len(gpmeasures.read_table("table.tsv", encoding="utf-8"))


@pytest.mark.parametrize("convert", [list, lambda ngrams: pd.DataFrame({"ngram": ngrams})])
def test_count_accepts_lists_and_data_frames(convert):
    corpus, entries = write_conllu("parsed.conllu"), convert(["new comb"])
    assert list(gpmeasures.count(corpus, labels=entries)["f_ab"]) == [2]
    assert gpmeasures.count(corpus, lexicon=entries, min_freq=1)["label"].sum() == 1
    assert "new_combs" in gpmeasures.mark(corpus, entries)


def test_count_accepts_patterns_and_relations():
    count = partial(gpmeasures.count, write_conllu("parsed.conllu"), min_freq=2)
    assert list(count(patterns=["ADJ NOUN"])["ngram"]) == ["new comb"]
    assert set(count(relations=["verb-object"])["ngram"]) == {"build comb", "lay egg"}


def test_space_functions_accept_documented_parameters():
    options = READER_OPTIONS | LANGUAGE_OPTIONS | {"min_freq": 1}
    tables = [
        gpmeasures.compositionality(
            CORPUS, RATINGS, save_space="space", **options, **SPACE_OPTIONS
        ),
        gpmeasures.compositionality(CORPUS, RATINGS, space="space", **options),
        gpmeasures.count(CORPUS, semantic=True, save_space="other", language="en", **SPACE_OPTIONS),
        gpmeasures.count(CORPUS, space="space", language="en"),
        gpmeasures.extract(CORPUS, "additive", space="space", language="en"),
    ]
    assert all("sim_add" in table for table in tables)
    space = gpmeasures.load_space("space")
    assert isinstance(space, gpmeasures.Space)
    assert len(space.neighbours(entry="queen", top=3)["neighbour"]) == 3


def test_translation_functions_accept_documented_parameters():
    Path("source.txt").write_text("En yngelkasse.\n" * 3, "utf-8")
    dictionary = {"yngel": "brood", "kasse": ["box", "case"]}
    gold = {"yngelkasse": "brood box"}
    table = gpmeasures.translation_table(
        dictionary, gold=gold, source_corpus="source.txt", **TRANSLATOR_OPTIONS
    )
    assert list(table["ngram"][table["label"] == 1]) == ["brood box"]
    assert len(gpmeasures.find_compounds(dictionary, "source.txt", language="nb")) == 1
    fit = gpmeasures.translation_table(DICTIONARY, gold=GOLD, corpus=CORPUS)
    translator = gpmeasures.Translator(dictionary, **TRANSLATOR_OPTIONS)
    for translations in (
        gpmeasures.translate("yngelkasse", dictionary, top=1, **TRANSLATOR_OPTIONS),
        gpmeasures.translate(["yngelkasse"], translator, measure="maxent-full", fit=fit, top=1),
    ):
        assert list(translations["translation"]) == ["brood box"]


def test_ranking_functions_accept_documented_parameters(table):
    options = {"terminals": ["extra"], "stop_words": ["the"], "fit": None}
    table = table.assign(extra=range(len(table)))
    assert list(gpmeasures.score(table, "extra", **options)) == list(table["extra"])
    ranked = gpmeasures.extract(table, "extra", top=2, drop_fragments=True, **options)
    assert list(ranked["score"]) == [len(table) - 1, len(table) - 2]
    corpus_options = READER_OPTIONS | LANGUAGE_OPTIONS
    assert len(gpmeasures.extract(CORPUS, "pmi", top=2, **corpus_options, **CANDIDATE_OPTIONS)) == 2
    text = gpmeasures.mark(CORPUS, ["queen cell"], style="highlight", top=1, **corpus_options)
    assert "[[queen cells]]" in text


def test_sheet_functions_accept_parameters_and_expose_attributes(table):
    sheet = gpmeasures.sample(table, 8, bands=2, measure="dice", ratings=False, seed=1)
    paths = gpmeasures.write_sheets(sheet, "sheet.tsv", ["ana", "ivo"], 0.5)
    assert [Path(path).name for path in paths] == ["sheet-ana.tsv", "sheet-ivo.tsv"]
    sheets = [sheet.assign(label=["da"] * count + ["ne"] * (8 - count)) for count in (3, 4)]
    agreement = gpmeasures.agreement(sheets, verdicts="da/ne", empty_is_no=False)
    assert_attributes(agreement.pairs[0], "first second shared alike kappa")
    assert 0 < agreement.alpha["nominal"] < 1
    assert (len(agreement.disputed), len(agreement.merged)) == (1, 8)


def test_formula_functions_accept_documented_parameters():
    formula = gpmeasures.classic("dice", 3)
    assert formula in gpmeasures.catalogue(3).values()
    assert gpmeasures.parse(str(formula)) == formula
    assert "f_abc" in map(str, gpmeasures.to_sympy(formula).free_symbols)
    assert "whereas" in gpmeasures.export(
        gpmeasures.classic("H", 3), "numpy", stop_words=["whereas"]
    )


def test_metrics_return_known_values():
    scores, labels = [4, 3, 2, 1], [1, 0, 1, 0]
    assert gpmeasures.best_f1(scores, labels) == pytest.approx(0.8)
    assert gpmeasures.average_precision(scores, labels) == pytest.approx(5 / 6)
    assert gpmeasures.spearman(scores, [4, 2, 3, 1]) == pytest.approx(0.8)
    assert gpmeasures.top1(scores, [1, 0, 0, 1], ["a", "a", "b", "b"]) == pytest.approx(0.5)


def test_estimator_accepts_parameters_and_exposes_attributes(table):
    features = table.drop(columns="label")
    model = gpmeasures.EvolvedMeasure(**SETTINGS).fit(features, table["label"])
    assert model.formula_ == model.run_.formula
    assert isinstance(model.cutoff_, float)
    assert model.decision_function(features).shape == model.predict(features).shape == (len(table),)
