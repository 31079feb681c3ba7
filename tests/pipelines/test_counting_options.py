"""Tables and runs record how a corpus was counted, and extract and mark reuse those options."""

import shutil
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from tables import FAST_SETTINGS

import gpmeasures
from gpmeasures import GpmeasuresError

SAMPLES = Path(__file__).parents[2] / "samples"
TEXT, TERMS = SAMPLES / "beekeeping.txt", SAMPLES / "beekeeping-terms.txt"
OPTIONS = {"language": "en", "min_freq": 2, "stop_words": ["colony"], "lemmas": {"hives": "box"}}
SETTINGS = FAST_SETTINGS | {"runs": 1, "test": False}


def get_ngrams(table):
    return sorted(table.ngram)


@pytest.fixture(scope="module")
def table():
    return gpmeasures.count(TEXT, lexicon=TERMS, **OPTIONS)


@pytest.fixture(scope="module")
def english_run(table):
    return gpmeasures.evolve(table, **SETTINGS)


@pytest.fixture
def parsed_corpus(tmp_path):
    sentence = (
        "1\tv{0}\tv{0}\tVERB\t_\t_\t0\troot\t_\t_\n2\tbig\tbig\tADJ\t_\t_\t3\tamod\t_\t_\n"
        "3\tn{1}\tn{1}\tNOUN\t_\t_\t1\tobj\t_\t_\n\n"
    )
    path = tmp_path / "corpus.conllu"
    path.write_text("".join(sentence.format(n % 7, n) * (3 + n % 5) for n in range(40)))
    return path


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "parquet"])
def test_extract_reuses_options_through_table_file_and_saved_run(table, tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    gpmeasures.count_to_file(TEXT, path, lexicon=TERMS, **OPTIONS)
    if suffix == "xlsx":
        openpyxl.load_workbook(path).save(path := tmp_path / "saved-again.xlsx")
    gpmeasures.evolve(path, output=tmp_path / "run", **SETTINGS)
    assert get_ngrams(gpmeasures.extract(TEXT, tmp_path / "run")) == get_ngrams(table)


def test_table_files_open_in_pandas_with_same_columns(table, tmp_path):
    readers = {
        "tsv": pd.read_table,
        "csv": pd.read_csv,
        "xlsx": partial(pd.read_excel, engine="openpyxl"),
    }
    for suffix, read in readers.items():
        gpmeasures.write_table(table, tmp_path / f"table.{suffix}")
        frame = read(tmp_path / f"table.{suffix}")
        assert (list(frame), len(frame)) == (list(table), len(table))


def test_extract_prefers_explicit_option(english_run):
    expected = gpmeasures.count(TEXT, **OPTIONS | {"min_freq": 4})
    assert get_ngrams(gpmeasures.extract(TEXT, english_run, min_freq=4)) == get_ngrams(expected)


def test_extract_reuses_relation_unless_window_is_given(parsed_corpus):
    table = gpmeasures.count(parsed_corpus, relations=["verb-object"], counts_only=True)
    table["label"] = (table.f_ab > 5).astype(int)
    run = gpmeasures.evolve(table, **SETTINGS)
    assert get_ngrams(gpmeasures.extract(parsed_corpus, run)) == get_ngrams(table)
    adjacent = gpmeasures.extract(parsed_corpus, run, window=1)
    assert adjacent.ngram.str.startswith("big ").all()
    # Without a record, as in format 1, the column `type` still shows the relation.
    run.rows.attrs.clear()
    assert get_ngrams(gpmeasures.extract(parsed_corpus, run)) == get_ngrams(table)


def test_extract_reuses_encoding_only_for_same_files(table, tmp_path):
    legacy, modern = tmp_path / "legacy.txt", tmp_path / "modern.txt"
    text = TEXT.read_text("utf-8") + "café crème\n" * 3
    legacy.write_text(text, "cp1252")
    modern.write_text(text, "utf-8")
    legacy_table = gpmeasures.count(legacy, lexicon=TERMS, encoding="windows-1252", **OPTIONS)
    run = gpmeasures.evolve(legacy_table, **SETTINGS)
    for path in (legacy, modern):
        assert "café crème" in get_ngrams(gpmeasures.extract(path, run))
    stop_words = tmp_path / "stop.txt"
    stop_words.write_text("café\n", "utf-8")
    assert "café crème" not in get_ngrams(gpmeasures.extract(legacy, run, stop_words=stop_words))


def test_extract_rejects_conflicting_options(table):
    other = gpmeasures.count(TEXT, lexicon=TERMS, **OPTIONS | {"language": "de"})
    run = gpmeasures.evolve([table, other[~other.ngram.isin(table.ngram)]], **SETTINGS)
    with pytest.raises(GpmeasuresError, match="different values of `language`"):
        gpmeasures.extract(TEXT, run)
    assert get_ngrams(gpmeasures.extract(TEXT, run, language="en")) == get_ngrams(table)


@pytest.mark.parametrize("suffix", ["tsv", "xlsx"])
def test_mark_reuses_language_of_terms(cli, suffix):
    Path("text.txt").write_text("A queen cell. A queen cell. Two queen cells.\n")
    cli("extract", "text.txt", "--language=en", "-m", "pmi", "-q", "-o", f"terms.{suffix}")
    assert "queen_cells" in cli("mark", "text.txt", "-t", f"terms.{suffix}").stdout


def test_read_table_ignores_sidecar_of_replaced_table(table, tmp_path):
    path = tmp_path / "table.tsv"
    gpmeasures.write_table(table, path)
    assert gpmeasures.read_table(path).attrs
    table.assign(N=table.N * 2).to_csv(path, sep="\t", index=False)
    assert not gpmeasures.read_table(path).attrs


def test_functions_accept_paths_and_none_for_lists(table, tmp_path):
    (tmp_path / "lemmas.tsv").write_text("hives\tbox\n")
    (tmp_path / "stop.txt").write_text("colony\n")
    for convert in (str, Path):
        paths = {"lemmas": tmp_path / "lemmas.tsv", "stop_words": tmp_path / "stop.txt"}
        options = OPTIONS | {name: convert(path) for name, path in paths.items()}
        assert get_ngrams(gpmeasures.count(TEXT, **options)) == get_ngrams(table)
        assert gpmeasures.Settings.from_preset(stop_words=options["stop_words"]).stop_words == (
            "colony",
        )
    none_options = dict.fromkeys(
        ["stop_words", "lemmas", "tag_map", "patterns", "relations", "columns"]
    )
    expected = get_ngrams(gpmeasures.count(TEXT))
    assert get_ngrams(gpmeasures.count(TEXT, **none_options)) == expected
    assert get_ngrams(gpmeasures.extract(TEXT, "pmi", terminals=None, **none_options)) == expected
    assert gpmeasures.score(table, "pmi", stop_words=None).equals(gpmeasures.score(table, "pmi"))
    assert (
        gpmeasures.Settings.from_preset(stop_words=None, terminals=None)
        == gpmeasures.Settings.from_preset()
    )
    with pytest.raises(GpmeasuresError, match=r"absent\.txt: no such file"):
        gpmeasures.count(TEXT, stop_words="absent.txt")


def test_split_depends_on_split_seed_and_not_on_seed(table, english_run):
    def get_split(**seeds):
        return gpmeasures.evolve(table, **SETTINGS, **seeds).rows.run_split.tolist()

    assert get_split(seed=5) == english_run.rows.run_split.tolist()
    assert get_split(split_seed=5) != english_run.rows.run_split.tolist()


def test_sweep_split_does_not_depend_on_seed(sample, tmp_path):
    splits = []
    for seeds in ({"seed": 1}, {"seed": 2}, {"seed": 2, "split_seed": 1}):
        plan = {"runs": 1, "settings": FAST_SETTINGS | {"runs": 1}} | seeds
        gpmeasures.sweep(plan, sample[::8], output=tmp_path, overwrite=True)
        splits.append(gpmeasures.load_run(tmp_path / "runs/1").rows.run_split.tolist())
    assert splits[0] == splits[1]
    assert splits[1] != splits[2]


def test_format_1_takes_split_seed_from_seed(tmp_path):
    stored = shutil.copytree(Path(__file__).parents[1] / "formats" / "1", tmp_path / "stored")
    for path in (stored / "f1/run.json", stored / "sweep/sweep.json"):
        path.write_text(path.read_text().replace('"seed": 0', '"seed": 7'))
    assert gpmeasures.load_run(stored / "f1").settings.split_seed == 7
    assert gpmeasures.load_sweep(stored / "sweep").plan.split_seed == 7
