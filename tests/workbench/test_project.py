"""What a project keeps through recounts, failures and the migration of its format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from workbench_projects import CORPUS, TABLE, UNLABELLED, list_ngrams

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning
from gpmeasures.errors import FormatVersionError
from gpmeasures.workbench import counting, database, migration
from gpmeasures.workbench.startup import open_project

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("Brood frames. Brood frames. Brood frame. Wax moth.\n")
    Path("b.txt").write_text("Brood frame. Honey flow. Honey flow.\n")
    return Path("texts")


@pytest.fixture
def old_project(tmp_path):
    """A project that the first release made from the sample, and what it showed."""
    directory = shutil.copytree(FORMATS / "project_with_run", tmp_path / "stored")
    return directory / "project", json.loads((directory / "expected.json").read_bytes())


def count_bigrams(*sources, **options):
    with open_project(sources or None, project="project", jobs=1, **options) as workbench:
        rows = workbench.candidates.rows.dropna(subset="f_ab")
        return dict(zip(rows.ngram, rows.f_ab, strict=True))


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def list_labels(workbench):
    return sorted(workbench.export_labels()[["surface", "label"]].to_numpy().tolist())


def test_project_adds_updates_and_removes_texts(texts):
    Path("lemmas.txt").write_text("frames\tframe\n")
    assert count_bigrams(texts, lemmas="lemmas.txt") == {"brood frame": 3, "wax moth": 1}
    assert count_bigrams(texts)["brood frame"] == 3
    Path("lemmas.txt").unlink()
    texts.rename("moved")
    assert count_bigrams("b.txt") == {"brood frame": 4, "wax moth": 1, "honey flow": 2}
    assert count_bigrams("moved", "b.txt")["brood frame"] == 4
    Path("b.txt").write_text("Honey flow.\n")
    assert count_bigrams("b.txt") == {"brood frame": 3, "wax moth": 1, "honey flow": 1}
    shutil.rmtree("moved")
    assert count_bigrams(min_freq=2) == {"brood frame": 3}
    assert count_bigrams(remove=["moved"], min_freq=1) == {"honey flow": 1}
    assert [path.name for path in Path("project/stored-texts").glob("*/*")] == ["b.txt"]
    for name, message in (("a.txt", "no text of the project"), ("b.txt", "without texts")):
        with pytest.raises(GpmeasuresError, match=message):
            count_bigrams(remove=[name])


def test_project_inside_corpus_is_not_counted(texts):
    assert count_bigrams(".") == count_bigrams(".")
    with pytest.warns(GpmeasuresWarning, match="skipped"):
        table = gpmeasures.count(".", min_freq=1, jobs=1)
    assert table.set_index("ngram").f_ab["honey flow"] == 2


def test_failed_recount_leaves_project_unchanged(texts):
    count_bigrams(texts)
    files = read_files(Path("project"))
    Path("bad.txt").write_bytes(b"caf\xe9 au lait\n")
    with pytest.raises(GpmeasuresError, match=rf"^{Path('bad.txt').resolve()}"):
        count_bigrams("b.txt", "bad.txt")
    with pytest.raises(GpmeasuresError), pytest.warns(GpmeasuresWarning, match="no candidate"):
        count_bigrams("b.txt", min_freq=99)
    assert read_files(Path("project")) == files


def test_recount_killed_after_commit_is_completed(texts, monkeypatch):
    count_bigrams(texts)
    with monkeypatch.context() as patch:
        patch.setattr(counting, "_apply_committed_count", lambda _: None)
        assert "honey flow" not in count_bigrams("b.txt")
    assert count_bigrams()["honey flow"] == 2


def test_verdict_follows_displayed_form_when_lemmas_split_and_merge(texts):
    merged = {"frames": "frame"}
    with open_project(texts, project="project", lemmas={"frame": "frames"}) as workbench:
        workbench.add_verdict("brood frames", "ana", "yes")
    with open_project(project="project", lemmas={}) as workbench:
        assert list_ngrams(workbench, view="yes") == ["brood frames"]
        workbench.set_surface("brood frames", "ana", "Brood-frame")
    with open_project(project="project", lemmas=merged) as workbench:
        assert list_ngrams(workbench, view="yes") == ["brood frame"]
        assert list_labels(workbench) == [["Brood-frame", 1]]
    with open_project(project="project", lemmas={}) as workbench:
        workbench.add_verdict("brood frame", "ana", "no")
    with (
        pytest.warns(GpmeasuresWarning, match="have merged.*brood frame"),
        open_project(project="project", lemmas=merged) as workbench,
    ):
        assert list_labels(workbench) == [["Brood-frame", 0]]


def test_same_table_keeps_proposals(tmp_path):
    proposals = []
    for _ in range(2):
        with open_project(UNLABELLED, project=tmp_path) as workbench:
            proposals.append(list_ngrams(workbench, view="proposed"))
    assert proposals[0] == proposals[1]


def test_verdicts_survive_new_table_and_repeated_import(tmp_path):
    sheet = tmp_path / "ivo.tsv"
    gpmeasures.write_table(TABLE[:5][["ngram", "label"]], sheet)
    with open_project(UNLABELLED, project=tmp_path / "project", labels=[sheet]) as workbench:
        workbench.add_verdict(TABLE.ngram[0], "Ivo", "unsure")
        workbench.add_verdict(TABLE.ngram[9], "ana", "yes")
    with (
        pytest.warns(GpmeasuresWarning, match="no longer candidates"),
        open_project(UNLABELLED[:8], project=tmp_path / "project", labels=[sheet]) as workbench,
    ):
        assert set(workbench.export_labels().ngram) == {*TABLE.ngram[1:5], TABLE.ngram[9]}


@pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")
def test_migration_keeps_verdicts_forms_test_rows_and_runs(old_project):
    directory, expected = old_project
    with open_project(project=directory) as workbench:
        assert list_labels(workbench) == sorted(expected["labels"])
        assert workbench.get_readiness()["test_row_count"] == expected["test_row_count"]
        assert workbench.runs.describe_run(1)["sections"][0]["formula"] == expected["formula"]
        assert workbench.list_runs()["runs"][0]["metrics"]
    with open_project(CORPUS, project=directory, language="en") as workbench:
        assert len(list_labels(workbench)) == len(expected["labels"])
        assert len(list_ngrams(workbench, view="dropped")) < 0.1 * len(expected["labels"])
        assert "Queen cells" in workbench.export_glossary().surface.tolist()
        assert all(ngram.count(" ") == 1 for ngram in list_ngrams(workbench, measure="#1"))
        assert len(list_ngrams(workbench, view="proposed")) == 20


def test_interrupted_migration_changes_nothing(old_project, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    files = read_files(old_project[0])
    monkeypatch.setattr(migration, "_migrate_runs", raise_interrupt)
    with pytest.raises(KeyboardInterrupt), open_project(project=old_project[0]):
        pass
    assert read_files(old_project[0]) == files


def test_stored_project_of_format_2_opens_and_recounts(tmp_path):
    directory = shutil.copytree(FORMATS / "3/project", tmp_path / "project")
    for options in ({}, {"n": "1-2"}):
        with open_project(project=directory, **options) as workbench:
            assert list_labels(workbench) == [["Queen cells", 1]]
            assert workbench.evidence.get_concordance("queen cell")["total"] == 2


def test_project_rejects_foreign_directory_and_newer_version(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(GpmeasuresError, match="other files"):
        database.Project(tmp_path)
    with closing(sqlite3.connect(tmp_path / "labels.sqlite")) as connection:
        connection.execute(f"PRAGMA user_version = {database.FORMAT_VERSION + 1}")
    with pytest.raises(FormatVersionError, match="upgrade"):
        database.Project(tmp_path)


def test_stored_candidates_need_no_validation(texts):
    with open_project(texts, project="project", language="en", jobs=1) as workbench:
        expected = gpmeasures.read_table("project/candidates.parquet")
        assert workbench.candidates.rows.equals(expected)
