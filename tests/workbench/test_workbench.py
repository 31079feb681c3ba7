"""The list, the test rows, the runs and the HTTP API, without a browser."""

import io
import shlex
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from tables import compute_count_ratio
from workbench_projects import (
    CORPUS,
    GOLD_VERDICTS,
    SETTINGS,
    TABLE,
    UNLABELLED,
    evolve_run,
    label_pages,
    list_ngrams,
)

import gpmeasures
from gpmeasures import GpmeasuresError
from gpmeasures.workbench import active_learning, run_views
from gpmeasures.workbench.app import create_app
from gpmeasures.workbench.exports import compute_alphabetical_order
from gpmeasures.workbench.holdout import compute_prefix_weights
from gpmeasures.workbench.pages import PAGE_SIZE
from gpmeasures.workbench.service import MAX_TEST_SET_USES
from gpmeasures.workbench.startup import open_project

VERDICT = {"ngram": TABLE.ngram[0], "annotator": "ana", "verdict": "yes"}


@pytest.fixture
def workbench(tmp_path):
    with open_project(UNLABELLED, project=tmp_path / "project", settings=SETTINGS) as instance:
        yield instance


@pytest.fixture
def client(workbench):
    return create_app(workbench).test_client()


def test_page_matches_extract_ranking_and_filters(workbench, client):
    ranked = gpmeasures.extract(TABLE, "f_ab / f_b")
    assert list_ngrams(workbench, measure="f_ab / f_b", offset=20) == ranked.ngram[20:40].tolist()
    expected = ranked.query(
        "ngram.str.contains('end1') and f_ab >= 5 and pos_a == 'ADJ' and pos_b == 'NOUN'"
    )
    query = {"measure": "f_ab / f_b", "search": " END1", "min_frequency": 5, "tags": "ADJ NOUN"}
    page = client.get("/api/rows", query_string=query).json
    assert [row["ngram"] for row in page["rows"]] == expected.ngram[:PAGE_SIZE].tolist()
    assert page["total"] == len(expected)
    assert list_ngrams(workbench, search=".*") == []


def test_undo_reverts_edits_per_annotator(workbench):
    first, second = TABLE.ngram[:2]
    for verdict in ((first, "ana", "yes"), (first, "Ana", "no"), (second, "ivo", "yes")):
        workbench.add_verdict(*verdict)
    assert (list_ngrams(workbench, view="no"), list_ngrams(workbench, view="yes")) == ([first], [])
    workbench.undo_edit("ANA")
    assert list_ngrams(workbench, view="yes") == [first]
    workbench.undo_edit("ana")
    with pytest.raises(GpmeasuresError, match="nothing to undo"):
        workbench.undo_edit("ana")
    assert workbench.export_labels().ngram.tolist() == [second]


def test_test_rows_are_judged_prefix_of_each_length():
    sample = pd.DataFrame(
        {"ngram": list("abcdef"), "length": [1, 2, 1, 2, 1, 2], "rate": 1.0, "key": range(1, 7)}
    )
    is_judged = np.array([True, True, False, True, True, True])
    assert list(compute_prefix_weights(sample, is_judged, 9)) == list("abdf")
    assert list(compute_prefix_weights(sample, is_judged, 2)) == list("ab")


def test_test_row_weights_estimate_stratum_sizes():
    generator = np.random.default_rng(0)
    rates = np.repeat([0.01, 0.001], [40, 360])
    totals = Counter()
    for _ in range(100):
        sample = pd.DataFrame({"ngram": range(400), "length": 1, "rate": rates})
        sample = sample.assign(key=generator.exponential(1 / rates)).sort_values("key")
        for index, weight in compute_prefix_weights(sample, np.ones(400, bool), 60).items():
            totals[rates[index]] += weight / 100
    assert totals == pytest.approx({0.01: 40, 0.001: 360}, rel=0.05)


def test_proposals_interleave_priority_random_and_overlap_orders():
    order = np.arange(9)
    proposals = active_learning.select_proposals(order, order[::-1], order[:0], 0.25, 0, 20)
    assert proposals == [0, 1, 8, 2, 3, 7, 4, 5, 6]
    proposals = active_learning.select_proposals(order, order[::-1], order + 10, 0.25, 0, 8)
    assert proposals == [0, 1, 8, 10, 2, 3, 7, 11]


def test_run_holds_out_random_rows_and_determines_proposals(workbench):
    label_pages(workbench, 1, view="all")
    selected_ngrams = set(workbench.export_labels().ngram)
    label_pages(workbench, 9)
    run = evolve_run(workbench)
    is_test = run.rows.run_split == "test"
    assert is_test.sum() == pytest.approx(10 * PAGE_SIZE / 3, abs=7)
    assert len(selected_ngrams & set(run.rows.ngram[is_test])) <= 3
    last_words = run.rows.ngram.str.split().str[-1]
    assert set(last_words[is_test]).isdisjoint(last_words[~is_test])
    expected = gpmeasures.extract(TABLE, run, top=PAGE_SIZE).ngram.tolist()
    assert list_ngrams(workbench, measure="#1") == expected
    # The class boundary of the synthetic table is the 70th percentile.
    distances = (compute_count_ratio(TABLE).rank(pct=True) - 0.7).abs().set_axis(TABLE.ngram)
    assert distances[list_ngrams(workbench, view="proposed")].median() < distances.median() / 2


def test_run_is_joint_and_lexical_and_repeatable(tmp_path, cli):
    table = gpmeasures.count(CORPUS, language="en", n="1-5", min_freq=1)
    verdicts = dict(zip(table.ngram, np.resize(["yes", "no"], len(table)).tolist(), strict=True))
    settings = {"population": 10, "generations": 1, "sum_steps": 5}
    with open_project(CORPUS, project="project", language="en", settings=settings) as workbench:
        label_pages(workbench, 6, verdicts)
        run = evolve_run(workbench)
        report = create_app(workbench).test_client().get("/report/1").text
    assert (run.settings.joint, run.settings.lexical, run.settings.test) == (True, True, True)
    assert run.rows.chance.nunique() > 1
    assert set(gpmeasures.extract(CORPUS, run, min_freq=1).ngram) <= set(table.ngram)
    command = report[report.index("gpmeasures evolve") :].partition("<")[0]
    cli(*shlex.split(command)[1:], "-o", "repeated", "--jobs=1")
    assert gpmeasures.load_run("repeated").formula == run.formula


def test_new_draw_ends_reuse_warning_and_marks_earlier_runs(workbench, monkeypatch):
    label_pages(workbench, 20)
    evolve_run(workbench)
    for _ in range(MAX_TEST_SET_USES - 1):
        assert not workbench.get_readiness()["is_test_set_overused"]
        workbench.project.add_run(workbench.project.get_current_draw().id)
    assert workbench.get_readiness()["is_test_set_overused"]
    workbench.reset_test_rows()
    assert not workbench.get_readiness()["is_test_set_overused"]
    with workbench.project.open_transaction():
        for ngram, verdict in GOLD_VERDICTS.items():
            workbench.add_verdict(ngram, "ana", verdict)
    history = workbench.list_runs()
    assert history["runs"][-1]["metrics"]
    assert 0 < history["row_count"] < workbench.get_readiness()["test_row_count"]
    monkeypatch.setattr(run_views, "_MIN_SHARED_FRACTION", 0.9)
    assert "has learnt from" in workbench.list_runs()["runs"][-1]["note"]


@pytest.mark.parametrize(("columns", "is_verified"), [(["chance"], True), ([], False)])
def test_imported_sample_supplies_test_rows(tmp_path, columns, is_verified):
    sheet = gpmeasures.sample(UNLABELLED, 300)
    sheet = sheet.assign(label=sheet.ngram.map(GOLD_VERDICTS))[["ngram", "label", *columns]]
    gpmeasures.write_table(sheet, tmp_path / "ivo.tsv")
    with open_project(UNLABELLED, project=tmp_path / "p", labels=[tmp_path / "ivo.tsv"]) as bench:
        readiness = bench.get_readiness()
    assert readiness["test_row_count"] == pytest.approx(100, abs=25)
    assert (readiness["unverified_test_row_count"] == 0) == is_verified


def test_imported_list_of_accepted_terms_supplies_no_test_rows(tmp_path):
    gpmeasures.write_table(TABLE.query("label == 1")[["ngram", "label"]][:60], tmp_path / "a.tsv")
    with open_project(UNLABELLED, project=tmp_path / "p", labels=[tmp_path / "a.tsv"]) as bench:
        assert bench.get_readiness()["test_row_count"] <= 3


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("hr", "cvijet Čaj ćup dan džep đak luk ljeto zid žig"),
        ("hbs", "cvijet čaj dan"),
        ("sv", "apa zebra åsna älg öga"),
        ("de", "Abend Ärger Arm Zug"),
        (None, "apple Éclair zoo"),
    ],
)
def test_alphabetical_order_follows_language(language, expected):
    words = expected.split()[::-1]
    assert [words[index] for index in compute_alphabetical_order(words, language)] == words[::-1]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example:8765", "Origin": "http://localhost.evil.example:8765"},
        {"Origin": "http://evil.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_server_rejects_other_origins_and_hosts(workbench, client, headers):
    assert client.post("/api/verdict", json=VERDICT, headers=headers).status_code in (400, 403)
    assert client.get("/export/labels.tsv", headers=headers).status_code in (400, 403)
    assert client.post("/api/verdict", data=VERDICT).status_code == 415
    assert workbench.export_labels().empty
    response = client.post("/api/verdict", json=VERDICT, headers={"Origin": "http://localhost"})
    assert response.status_code == 200


def test_server_rejects_invalid_requests(client):
    for measure, message in (("pim", "did you mean pmi"), ("f_a +", "expected"), ("#7", "no run")):
        assert message in client.get("/api/rows", query_string={"measure": measure}).json["error"]
    for url in (
        "rows?measure=.",
        "rows?view=x",
        "concordance",
        "run?run_id=x",
        "explanation?ngram=x",
    ):
        assert client.get(f"/api/{url}").status_code == 400
    assert client.get("/report/7").status_code == 400
    for fields in ({"ngram": "x y"}, {"annotator": " "}, {"verdict": "maybe"}, {"verdict": 1}):
        assert client.post("/api/verdict", json=VERDICT | fields).status_code == 400


def test_exports_escape_user_text(workbench, client):
    ngram = VERDICT["ngram"]
    assert client.get("/export/glossary.xlsx").status_code == 200
    client.post("/api/verdict", json=VERDICT | {"annotator": "'); DROP TABLE verdicts; --"})
    client.post("/api/surface", json=VERDICT | {"surface": "=SUM(A1)"})
    assert b"'=SUM(A1)" in client.get("/export/glossary.csv").data
    workbook = io.BytesIO(client.get("/export/glossary.xlsx").data)
    glossary = pd.read_excel(workbook, engine="openpyxl")
    assert glossary[["surface", "ngram"]].to_numpy().tolist() == [["=SUM(A1)", ngram]]
    assert list_ngrams(workbench, search="=sum") == [ngram]
