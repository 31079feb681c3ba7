import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from tables import FAST_OPTIONS

import gpmeasures
from gpmeasures import average_precision, load_run, read_table, score, write_table
from gpmeasures.dataset.terminal_specs import TERMINAL_SPECS
from gpmeasures.pipelines.count import CountKeywords

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("results/*.md"))]
OTHER_PAGES = [
    ROOT / name for name in ("CHANGELOG.md", "samples/README.md", "gpmeasures/samples/README.md")
]


def read_code_blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "code",
    read_code_blocks("README.md", "python") + read_code_blocks("docs/python.md", "python"),
    ids=lambda _: "",
)
def test_python_example_prints_formula_that_beats_pmi(code, sample, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(code, namespace)
    formula = str(namespace["run"].formula if "run" in namespace else namespace["model"].formula_)
    assert formula in capsys.readouterr().out
    evolved, pmi = (average_precision(score(sample, m), sample["label"]) for m in (formula, "pmi"))
    assert evolved > pmi


def run_commands(page, cli):
    shutil.copytree(ROOT / "samples", "samples")
    lines = [
        shlex.split(line, comments=True)
        for line in "".join(read_code_blocks(page, "sh")).splitlines()
    ]
    return "".join(
        cli(*arguments, *(FAST_OPTIONS if arguments[0] == "evolve" else [])).output
        for program, *arguments in lines
        if program == "gpmeasures"
    )


def test_generated_pages_are_up_to_date():
    for path, expected in runpy.run_path(str(ROOT / "docs/reference.py"))["render_pages"]().items():
        assert path.read_text("utf-8") == expected, f"{path.name} is stale; run docs/reference.py"


def test_tutorial_produces_glossary(cli):
    assert "Against " in run_commands("docs/tutorial.md", cli)
    glossary = read_table("glossary.xlsx")
    assert {"brood", "varroa mite"} <= set(glossary["surface"])
    assert Path("marked.html").read_text("utf-8").count("<mark>") >= len(glossary)
    assert len(read_table("ranked.xlsx")) == 40  # The tutorial passes --top 40.
    assert "varroa mite" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_documented_commands_write_ranking_and_plots(page, sample, cli):
    write_table(sample, "candidates.tsv")
    write_table(sample.assign(ngram="x" + sample["ngram"])[:900], "other-corpus.tsv")
    run_commands(page, cli)
    ranking = read_table("ranked.xlsx")
    assert sorted(ranking["ngram"]) == sorted(sample["ngram"])
    expected_scores = np.sort(score(sample, load_run("my-run")))[::-1]
    np.testing.assert_allclose(score(ranking, load_run("my-run")), expected_scores)
    for name in ("curves.png", "tree.png"):
        assert np.ptp(imread(name)[..., :3]) > 0, f"{name} is blank"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("compositionality", "queen cell\t"),
        ("translation", "winter colony"),
        ("termhood", "reach the threshold"),
        ("concordance", "winter cluster"),
        ("labelling", "sheet-ivo.xlsx"),
    ],
)
def test_topic_commands_print_expected_text(page, expected, cli):
    assert expected in run_commands(f"docs/{page}.md", cli)


def test_docs_describe_every_terminal():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    rows = [f"| `{spec.name}` | {spec.description} |" for spec in TERMINAL_SPECS]
    assert [row for row in rows if row not in text] == []


def test_api_reference_lists_public_names_and_keywords_once():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in gpmeasures.__all__ if text.count(f"\n### {name}\n") != 1] == []
    keyword_section = text.partition("\n## Keyword arguments\n")[2]
    for name in set(re.findall(r"Unpack\[(\w\w+)\]", text)):
        assert keyword_section.count(f"\n### {name}\n") == 1
    for key in CountKeywords.__optional_keys__:
        assert f"\n- `{key}: " in keyword_section


def list_anchors(page):
    prose = re.sub("```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall("^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page", PAGES + OTHER_PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_relative_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), f"{name} does not exist"
        if anchor:
            assert anchor in list_anchors(target)
