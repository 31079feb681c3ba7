"""Tests of the workbench's page in Chromium."""

import lzma
import re
import shutil
import subprocess
import sys
import threading

import pandas as pd
import pytest
from playwright.sync_api import expect
from workbench_projects import (
    CORPUS,
    SETTINGS,
    UNLABELLED,
    evolve_run,
    label_pages,
    list_ngrams,
)

import gpmeasures
from gpmeasures.workbench import background_run
from gpmeasures.workbench.startup import open_project

HTML_MARKUP = "<img src=x onerror=alert(1)><b>"
expect.set_options(timeout=30_000)


@pytest.fixture
def workbench(tmp_path):
    table = UNLABELLED.assign(example=HTML_MARKUP)
    with open_project(table, project=tmp_path / "project", settings=SETTINGS) as instance:
        yield instance


@pytest.fixture
def corpus_workbench(tmp_path):
    with open_project(CORPUS, project=tmp_path / "project", language="en", jobs=1) as instance:
        yield instance


def wait_until_idle(page):
    page.wait_for_selector("body[aria-busy=false]")


def send_keys(page, keys):
    page.keyboard.type(keys)
    wait_until_idle(page)


def select_option(page, selector, value):
    page.select_option(selector, value)
    wait_until_idle(page)


def search_text(page, text):
    page.fill("#search", text)
    page.keyboard.press("Enter")
    wait_until_idle(page)


def set_annotator(page, annotator):
    page.fill("#annotator", annotator)
    page.keyboard.press("Enter")
    wait_until_idle(page)


def set_surface_text(page, text):
    send_keys(page, "e")
    page.fill(".term input", text)
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_have_text(f"Saved: {text}")


def list_terms(page):
    return page.locator(".term b").all_inner_texts()


def get_selected_term(page):
    return page.locator("tr[aria-selected=true] .term b").inner_text()


def download_export(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return download.value


def read_export(page, name):
    return pd.read_excel(download_export(page, name).path(), engine="openpyxl")


def test_command_keeps_verdicts_when_killed(page, tmp_path):
    command = [sys.executable, "-m", "gpmeasures", "workbench", CORPUS, "--port=0", "-j1"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0])
            wait_until_idle(page)
            set_annotator(page, "Ana")
            terms = list_terms(page)
            send_keys(page, "yn")
        finally:
            server.kill()
    send_keys(page, "y")
    expect(page.locator("#message")).to_contain_text("Not saved")
    assert page.locator("tr.yes").count() == 1
    with open_project(project=tmp_path / "workbench") as workbench:
        assert workbench.export_glossary().surface.tolist() == terms[:1]


def test_list_starts_with_all_lengths_and_shows_evidence(corpus_workbench, open_page):
    with open_page(corpus_workbench) as page:
        expected = gpmeasures.extract(CORPUS, language="en", top=20)
        assert list_terms(page) == expected.surface.tolist()
        expect(page.locator("#measure-description")).to_contain_text("term of the domain")
        page.click("#show-names")
        expect(page.locator("dialog dt:text-is('nested') + dd")).not_to_be_empty()
        page.keyboard.type("y")
        page.keyboard.press("Escape")
        assert not corpus_workbench.project.read_edits()
        search_text(page, "queen")
        total = len(re.findall(r"(?i)\bqueens?\b", CORPUS.read_text()))
        expect(page.locator("#concordance-range")).to_have_text(f"1–10 of {total}")
        first_lines = page.locator(".line").all_inner_texts()
        page.click("#next-lines")
        expect(page.locator("#concordance-range")).to_contain_text("11–")
        assert set(page.locator(".line").all_inner_texts()).isdisjoint(first_lines)
        assert sum(map(int, page.locator(".variants small").all_inner_texts())) == total
        expect(page.locator(".longer-terms")).to_contain_text("queen cell")
        page.click("#explanation-tab")
        expect(page.locator(".explanation dt").first).to_be_attached()
        contributions = map(float, page.locator(".explanation b").all_inner_texts())
        score = page.locator("tr[aria-selected=true] td").last.inner_text()
        assert sum(contributions) == pytest.approx(float(score), abs=0.01)


def test_search_finds_written_forms_and_exports_follow_alphabet(tmp_path, open_page):
    (tmp_path / "a.txt").write_text("Zaštita osobnih podataka. Osobni podatak. Čaj. Cvijet. Đak.")
    lemmas = {"osobnih": "osobni", "podataka": "podatak"}
    with (
        open_project(
            tmp_path / "a.txt", project=tmp_path / "p", language="hr", lemmas=lemmas
        ) as bench,
        open_page(bench) as page,
    ):
        select_option(page, "#length", "3")
        for text in ("OSOBNIH podataka", "zastita", "dak", "čaj", "cvijet"):
            search_text(page, text)
            send_keys(page, "y")
        glossary = read_export(page, "Glossary")
        expected = ["cvijet", "čaj", "đak", "osobni podatak", "zaštita"]
        assert glossary.surface.str.lower().tolist() == expected
        assert "osobnih podataka" in glossary.variants[3]
        assert set(glossary.annotators) == {"Ana"}
        assert "<term>osobnih podataka</term>" in download_export(page, "TBX").path().read_text()
        assert download_export(page, "Only mine").suggested_filename == "labels-Ana.xlsx"
        assert set(read_export(page, "Only mine").annotator) == {"Ana"}


@pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")
def test_verdicts_and_forms_survive_added_laws(data_directory, tmp_path, open_page):
    laws = lzma.decompress((data_directory / "croatian/statutes.txt.xz").read_bytes()).decode()
    paths = [tmp_path / f"{number}.txt" for number in range(10)]
    for path, law in zip(paths, laws.strip().split("\n\n"), strict=True):
        path.write_text(law)
    options = {"language": "hr", "n": 2, "min_freq": 2, "counts_only": False, "statistics": []}
    with open_project(paths[:6], project=tmp_path / "p", jobs=1, **options) as workbench:
        ngrams = workbench.candidates.ngrams
        with workbench.project.open_transaction():
            for ngram in ngrams:
                workbench.add_verdict(ngram, "Ana", "no")
        with open_page(workbench) as page:
            search_text(page, "osobnih podataka")
            set_surface_text(page, "OSOBNI PODACI")
            search_text(page, "načelo razmjernosti")
            send_keys(page, "y")
    with open_project(paths[6:], project=tmp_path / "p", jobs=1) as bench, open_page(bench) as page:
        assert len(set(ngrams) - set(bench.candidates.ngrams)) > 30
        assert bench.get_totals()["dropped_count"] < 10
        expect(page.locator("#show-texts")).to_have_text("10 texts")
        search_text(page, "nacelo razmjernosti")
        expect(page.locator("#rows tr").first).to_have_class("yes")
        search_text(page, "osobnih podataka")
        assert get_selected_term(page) == "OSOBNI PODACI"
        assert len(read_export(page, "Glossary")) == 1


@pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")
def test_dropped_term_stays_visible_until_cleared(tmp_path, open_page):
    (tmp_path / "a.txt").write_text("Wax moth. Honey flow. Honey flow.")
    with open_project(tmp_path / "a.txt", project=tmp_path / "p") as workbench:
        workbench.add_verdict("wax moth", "Ana", "yes")
    with open_project(project=tmp_path / "p", min_freq=2) as bench, open_page(bench) as page:
        assert len(read_export(page, "Glossary")) == 1
        page.click("#show-dropped")
        expect(page.locator("#rows tr")).to_contain_text(["Wax moth"])
        expect(page.locator(".line")).to_have_count(1)
        page.keyboard.press("Backspace")
        expect(page.locator("#dropped-note")).to_be_hidden()
        assert read_export(page, "Glossary").empty


@pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")
def test_term_of_removed_text_has_no_occurrences(tmp_path, open_page):
    for name in ("Wax moth", "Honey flow"):
        (tmp_path / f"{name}.txt").write_text(f"{name}.")
    with open_project(list(tmp_path.iterdir()), project=tmp_path / "p", jobs=1) as workbench:
        workbench.add_verdict("wax moth", "Ana", "yes")
    with (
        open_project(project=tmp_path / "p", remove=["Wax moth.txt"], jobs=1) as workbench,
        open_page(workbench) as page,
    ):
        page.click("#show-dropped")
        expect(page.locator(".lines")).to_contain_text("does not occur")


def test_keys_apply_only_to_displayed_rows(workbench, open_page):
    with open_page(workbench) as page:
        assert page.locator("main img").count() == 0
        page.focus("#measure")
        for key in "tyne":
            send_keys(page, key)
        expect(page.locator("#measure")).to_be_focused()
        expect(page.locator("#measure")).not_to_have_value("log-likelihood")
        assert not workbench.project.read_edits()
        page.keyboard.press("Enter")
        terms = list_terms(page)
        # The server is blocked, so all 23 keys are pressed while the first page is displayed.
        with workbench.project.open_transaction():
            page.keyboard.type("n" * 19 + "yyyy")
        wait_until_idle(page)
        assert set(workbench.export_labels().ngram) == set(terms)
        assert set(list_terms(page)).isdisjoint(terms)


def test_keys_pressed_during_reload_are_ignored(workbench, open_page):
    with open_page(workbench) as page:
        send_keys(page, "y")
        edits = workbench.project.read_edits().copy()
        with workbench.project.open_transaction():
            page.reload()
            page.keyboard.type("unn")
        wait_until_idle(page)
        assert workbench.project.read_edits() == edits


def test_letters_typed_while_editor_opens_are_no_shortcuts(workbench, open_page):
    with open_page(workbench) as page:
        terms = list_terms(page)
        with workbench.project.open_transaction():
            page.keyboard.type("yesun")
        wait_until_idle(page)
        assert workbench.export_labels().surface.tolist() == terms[:1]
        expect(page.locator(".term input")).to_have_value(terms[1])


def test_filter_that_changes_no_row_keeps_selection(workbench, open_page):
    with open_page(workbench) as page:
        send_keys(page, "jj")
        select_option(page, "#view", "unjudged")
        assert get_selected_term(page) == list_terms(page)[2]
        expect(page.locator("#empty-note")).to_be_hidden()
        search_text(page, "no such candidate")
        send_keys(page, "yejk")
        expect(page.locator("#empty-note")).to_be_visible()
        assert not workbench.project.read_edits()


def test_tab_keeps_its_annotator_through_reload(workbench, open_page):
    with open_page(workbench) as page:
        with page.expect_popup() as popup:
            page.evaluate("void window.open('/', '_blank', 'noopener')")
        wait_until_idle(popup.value)
        set_annotator(popup.value, "Ivo")
        popup.value.close()
        page.reload()
        wait_until_idle(page)
        expect(page.locator("#annotator")).to_have_value("Ana")


def test_highlight_prefers_entire_word(tmp_path, open_page):
    table = UNLABELLED.assign(surface="c++ bee", example="C++ bees, C++ Bee")
    with open_project(table, project=tmp_path) as workbench, open_page(workbench) as page:
        expect(page.locator("#rows mark").first).to_have_text("C++ Bee")


@pytest.mark.parametrize("view", ["all", "proposed", "unjudged"])
def test_undo_returns_to_row_across_page_turn(workbench, open_page, view):
    with open_page(workbench) as page:
        select_option(page, "#view", view)
        terms = list_terms(page)
        send_keys(page, "j" * 18 + "ny")
        next_terms = list_terms(page)
        assert next_terms != terms
        send_keys(page, "u")
        assert (list_terms(page), get_selected_term(page)) == (terms, terms[-1])
        send_keys(page, "s")
        assert list_ngrams(workbench, view="unsure") == terms[-1:]
        assert list_terms(page) == next_terms


def test_editor_keeps_text_and_undo_reverts_it(workbench, open_page):
    with open_page(workbench) as page:
        terms = list_terms(page)
        send_keys(page, "ye")
        page.keyboard.type("new yens")
        page.dblclick(".term input")
        wait_until_idle(page)
        expect(page.locator(".term input")).to_have_value("new yens")
        assert "new yens" not in page.inner_text("#message")
        page.keyboard.press("Enter")
        expect(page.locator("#message")).to_have_text("Saved: new yens")
        send_keys(page, "u")
        assert (list_terms(page), get_selected_term(page)) == (terms, terms[1])
        assert workbench.export_glossary().surface.tolist() == terms[:1]


def test_view_survives_reload_and_change_of_length(corpus_workbench, open_page):
    with open_page(corpus_workbench) as page:
        filters = {"#view": "proposed", "#measure": "dice", "#length": "2"}
        for selector, value in filters.items():
            select_option(page, selector, value)
        send_keys(page, "ynj")
        before = list_terms(page), get_selected_term(page)
        page.reload()
        wait_until_idle(page)
        assert (list_terms(page), get_selected_term(page)) == before
        assert {selector: page.input_value(selector) for selector in filters} == filters
        assert page.locator("tr.yes, tr.no").count() == 2


def test_run_reports_progress_and_leaves_list_unchanged(workbench, open_page, monkeypatch):
    may_start = threading.Event()
    save_run = background_run.save_run
    monkeypatch.setattr(
        background_run, "save_run", lambda *args, **kw: may_start.wait() and save_run(*args, **kw)
    )
    with open_page(workbench) as page:
        send_keys(page, "yyy")
        expect(page.locator("#readiness")).to_contain_text(
            re.compile(r"Evolving needs \d+ more no")
        )
        expect(page.locator("#readiness")).to_contain_text("needs 5 more yes and 5 more no")
        page.click("#evolve")
        expect(page.locator("#message")).to_contain_text(re.compile(r"mark \d+ more no"))
        assert "comparison" not in page.inner_text("#message")
        label_pages(workbench, 6)
        before = list_terms(page), get_selected_term(page)
        page.click("#evolve")
        try:
            expect(page.locator("#stage")).to_contain_text("Preparing the verdicts")
        finally:
            may_start.set()
        expect(page.locator(".run-verdict")).to_contain_text("the best classic measure")
        assert (list_terms(page), get_selected_term(page)) == before
        send_keys(page, "s")
        assert list_ngrams(workbench, view="unsure") == [before[1]]
        page.click("#rank-by-run")
        wait_until_idle(page)
        assert list_terms(page) == list_ngrams(workbench, measure="#1") != before[0]


def test_history_compares_runs_and_keeps_selected_formula(tmp_path, open_page):
    with open_project(UNLABELLED, project=tmp_path, settings=SETTINGS) as workbench:
        for _ in range(2):
            label_pages(workbench, 5)
            evolve_run(workbench)
        smallest = workbench.runs.get_run(1).outcome().front()[0]
        with open_page(workbench) as page:
            page.set_viewport_size({"width": 1280, "height": 800})
            expect(page.locator("#run-rows .number")).to_have_count(4)
            expect(page.locator("#history-note")).to_contain_text("On the same")
            assert page.get_attribute("#best_f1-header", "title")
            select_option(page, "#measure", "#1")
            expect(page.locator("#run-title")).to_have_text("Run 1")
            assert page.evaluate(
                "(e => e.scrollWidth <= e.clientWidth)(document.querySelector('aside'))"
            )
            expect(page.locator(".formula")).to_be_in_viewport()
            assert page.inner_text(".formula") != smallest.text
            page.click(f"circle[data-size='{smallest.size}']")
            expect(page.locator(".formula")).to_have_text(smallest.text)
    with open_project(project=tmp_path) as workbench, open_page(workbench) as page:
        select_option(page, "#measure", "#1")
        expect(page.locator(".formula")).to_have_text(smallest.text)
        assert list_terms(page) == list_ngrams(workbench, measure=smallest.text)
        assert page.request.get(page.url + "report/1").ok


def test_killed_run_is_interrupted_and_resumes(workbench, tmp_path, open_page, monkeypatch):
    save_run = background_run.save_run

    def save_and_copy(*arguments, **options):
        """Copy the project as a process that is killed at this point would leave it."""
        save_run(*arguments, **options)
        shutil.copytree(tmp_path / "project", tmp_path / "killed")

    label_pages(workbench, 6)
    with monkeypatch.context() as patch:
        patch.setattr(background_run, "save_run", save_and_copy)
        expected = evolve_run(workbench).outcome().chosen().text
    with open_project(project=tmp_path / "killed") as killed, open_page(killed) as page:
        expect(page.locator(".state")).to_have_text("interrupted")
        page.click(".resume")
        expect(page.locator(".formula")).to_have_text(expected)
        expect(page.locator(".state")).to_have_count(0)


def test_stopped_run_keeps_formula_and_run_options(workbench, open_page):
    label_pages(workbench, 6)
    workbench.settings |= {"generations": 10**6, "patience": 0}
    with open_page(workbench) as page:
        page.check("#lexical")
        page.click("#evolve")
        expect(page.locator("#stage")).to_contain_text("Evolving generation")
        page.route("**/api/progress*", lambda route: route.abort())
        expect(page.locator("#progress")).to_be_hidden()
        page.unroute("**/api/progress*")
        page.reload()
        page.click("#stop")
        expect(page.locator(".state")).to_have_text("stopped")
        expect(page.locator(".formula")).to_be_visible()
        assert workbench.runs.get_run(1).settings.lexical


def test_annotators_overlap_and_resolve_ties(workbench, open_page):
    label_pages(workbench, 2, dict.fromkeys(UNLABELLED.ngram, "yes"), "Ivo")
    with open_page(workbench) as page:
        select_option(page, "#view", "proposed")
        expect(page.locator("#readiness")).to_contain_text("needs")
        readiness = page.inner_text("#readiness")
        send_keys(page, "n" * 19)
        expect(page.locator("#totals")).to_have_text("0 yes 19 no by Ana")
        assert page.inner_text("#readiness") == readiness
        set_annotator(page, "ivo")
        expect(page.locator("#totals")).to_have_text("40 yes 0 no by Ivo")
        page.click("#show-agreement")
        expect(page.locator(".pairs td")).to_have_text(["Ivo and Ana", "4", "0%", "0.00"])
        tied_term = page.locator(".disputes b").first.inner_text()
        assert tied_term not in workbench.export_glossary().surface.tolist()
        page.locator(".disputes .yes").first.click()
        expect(page.locator(".disputes tr").nth(1)).to_contain_text("yes, resolved")
        assert tied_term in workbench.export_glossary().surface.tolist()


def test_examples_are_readable_at_960_pixels(corpus_workbench, open_page):
    with open_page(corpus_workbench) as page:
        page.set_viewport_size({"width": 960, "height": 800})
        expect(page.locator(".line").first).to_be_visible()
        assert page.locator(".example").first.bounding_box()["width"] > 240
        is_inside_parent = """marks => marks.every(mark => {
            const [inner, outer] = [mark, mark.parentElement].map(e => e.getBoundingClientRect());
            return inner.right <= outer.right + 1 && inner.bottom <= outer.bottom + 1;
        })"""
        assert page.eval_on_selector_all("mark", is_inside_parent)
        assert page.evaluate("document.documentElement.scrollWidth") == 960
