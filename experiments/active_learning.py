"""Label savings of active learning, and workbench latency. Writes results/labelling.md."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
from harness import (
    CORPORA,
    DATASETS,
    add_search_only_option,
    describe_machine,
    format_table,
    load_with_statistics,
    make_argument_parser,
    map_on_all_cores,
    read_section,
    split_folds,
    write_results,
)
from held_out_evaluation import LABEL_COUNTS, simulate_labelling
from process_monitor import serve_workbench

import gpmeasures
from gpmeasures.dataset.schema import get_ngram_counts


def measure_label_savings(data: Path, name: str) -> list[dict[str, str]]:
    table = load_with_statistics(data, name)
    curves = {}
    for use_proposals in (False, True):
        tasks = [(*split, seed, use_proposals) for seed, split in enumerate(split_folds(table))]
        curves[use_proposals] = map_on_all_cores(simulate_labelling, tasks).mean(axis=0)
    best_random = curves[False].max()
    running_best = np.maximum.accumulate(curves[True])
    labels_needed = (
        f"{round(np.interp(best_random, running_best, LABEL_COUNTS), -1):.0f}"
        if running_best[-1] >= best_random
        else f"over {LABEL_COUNTS[-1]}"
    )
    return [
        {
            "Table": name,
            "Order": "proposed" if use_proposals else "random",
            **{
                str(count): f"{value:.3f}" for count, value in zip(LABEL_COUNTS, curve, strict=True)
            },
            "Labels to match random's best": labels_needed if use_proposals else "",
        }
        for use_proposals, curve in curves.items()
    ]


def time_request(base_url: str, name: str, body: object = None, **query: object) -> float:
    """Return the milliseconds that a request takes. It is a POST if `body` is given."""
    payload = None if body is None else json.dumps(body).encode()
    url = f"{base_url}api/{name}?{urlencode(query | {'annotator': 'a'})}"
    started = time.perf_counter()
    urlopen(Request(url, payload, {"Content-Type": "application/json"})).read()
    return 1000 * (time.perf_counter() - started)


def measure_latency(data: Path, directory: Path) -> str:
    """Return the request latencies after 1,000 verdicts, when idle and during a run."""
    project = directory / "project"
    with serve_workbench(project, data / "wikipedia" / CORPORA["wikipedia"]) as base_url:
        send = partial(time_request, base_url)
        table = gpmeasures.read_table(project / "candidates.parquet")
        terms = set((data / "wikipedia/wordnet.txt").read_text("utf-8").splitlines())
        random_ngrams = iter(table.ngram.sample(frac=1, random_state=0))
        frequent_ngrams = table.ngram.array[np.argsort(-get_ngram_counts(table))]

        def time_verdict(_: int) -> float:
            ngram = next(random_ngrams)
            verdict = "yes" if ngram in terms else "no"
            return send("verdict", {"ngram": ngram, "annotator": "a", "verdict": verdict})

        actions = {
            "Saving a verdict": time_verdict,
            "A page of the ranking": lambda n: send("rows", offset=997 * n),
            "A page of proposals": lambda _: send("rows", view="proposed"),
            "A search": lambda n: send("rows", search=frequent_ngrams[n][:4]),
            "A concordance page, for the most frequent candidates": lambda n: send(
                "concordance", ngram=frequent_ngrams[n], offset=10 * n
            ),
            "Explaining a score": lambda n: send("explanation", ngram=frequent_ngrams[n]),
            "Re-ranking by a new formula": lambda n: send(
                "rows", measure=f"ln(frequency) - ln(f_a + {n}) * nested"
            ),
        }
        for index in range(1000):
            time_verdict(index)
        rows = {title: {"Request": title} for title in actions}
        for state_index, state in enumerate(("Idle", "During a run")):
            if state != "Idle":
                send("evolve", {})
            for title, action in actions.items():
                times = [action(n + state_index * 20) for n in range(20)]
                rows[title][state] = f"{np.median(times):.0f} / {max(times):.0f}"
    return (
        f"Milliseconds over HTTP for {table.N.max():,} tokens, {len(table):,} candidates and 1,000 "
        f"verdicts, as the median / the worst of 20. {describe_machine()}.\n\n"
        f"{format_table(list(rows.values()))}"
    )


def main() -> None:
    parser = make_argument_parser(__doc__, DATASETS)
    add_search_only_option(parser, "the latencies")
    options = parser.parse_args()
    if options.search_only:
        speed = read_section("labelling.md", "Speed")
    else:
        with tempfile.TemporaryDirectory() as directory:
            speed = f"## Speed\n\n{measure_latency(options.data, Path(directory))}"
    write_results(
        options.results / "labelling.md",
        "# The workbench",
        "Average precision on unseen folds by the number of labels "
        "([method](../docs/benchmarks.md#labelling)).",
        format_table(
            [row for name in options.sets for row in measure_label_savings(options.data, name)]
        ),
        speed,
    )


if __name__ == "__main__":
    main()
