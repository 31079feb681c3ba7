"""Synthetic workbench projects, and steps that several test modules share."""

from pathlib import Path

from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

from gpmeasures.workbench.pages import PageQuery

CORPUS = Path(__file__).parents[1] / "samples/beekeeping.txt"
TABLE = make_synthetic_table(2000, rule=compute_count_ratio)
GOLD_VERDICTS = dict(zip(TABLE.ngram, TABLE.label.map({1: "yes", 0: "no"}), strict=True))
UNLABELLED = TABLE.drop(columns="label")
#: The labels follow the counts of the words, which a joint formula cannot read.
SETTINGS = FAST_SETTINGS | {"runs": 1, "generations": 3, "joint": False, "lexical": False}


def list_ngrams(workbench, annotator="ana", **query):
    return [row["ngram"] for row in workbench.get_page(PageQuery(annotator, **query))["rows"]]


def label_pages(workbench, page_count, verdicts=GOLD_VERDICTS, annotator="ana", **query):
    for _ in range(page_count):
        with workbench.project.open_transaction():
            for ngram in list_ngrams(workbench, annotator, **{"view": "proposed"} | query):
                workbench.add_verdict(ngram, annotator, verdicts[ngram])


def evolve_run(workbench):
    workbench.start_run()
    workbench.runs.thread.join()
    assert not workbench.runs.thread.error_message
    return workbench.runs.get_run(workbench.runs.thread.run_id)
