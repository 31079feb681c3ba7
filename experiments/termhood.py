"""Glossaries with no labels, on left-out ACTER domains. Writes results/termhood.md."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from acter import DOMAINS, LANGUAGES, list_corpora, split_variants
from harness import format_table, make_argument_parser, map_on_all_cores, write_results
from term_evaluation import (
    REGRESSION,
    TREES,
    compute_yake_curve,
    evaluate_classic,
    evaluate_evolved,
    evaluate_model,
    evaluate_unseen_language,
    select_yake_results,
)

from gpmeasures.measures.termhood import CORPUS_TERMHOOD, EMBEDDING_TERMHOOD, TERMHOOD

CLASSIC_MEASURES = ("c-value", "weirdness", "log-likelihood-keyness", "simple-maths")


def format_row(name: str, results: np.ndarray) -> dict[str, str]:
    """Format (domains × languages) `results` as their mean, and the means along both axes."""
    means = {"Mean": results.mean()}
    means |= dict(zip(LANGUAGES, results.mean(axis=0), strict=True))
    means |= dict(zip(DOMAINS, results.mean(axis=1), strict=True))
    return {"": name} | {key: f"{value:.3f}" for key, value in means.items()}


def evaluate_rankers(data: Path) -> dict[str, np.ndarray]:
    def map_domains(function: Callable[..., object], *arguments: str) -> np.ndarray:
        return map_on_all_cores(function, [(data, domain, *arguments) for domain in DOMAINS])

    results = {name: map_domains(evaluate_classic, name) for name in CLASSIC_MEASURES}
    tasks = [(data, language, domain) for domain in DOMAINS for language in LANGUAGES]
    results["YAKE"] = select_yake_results(map_on_all_cores(compute_yake_curve, tasks))
    for measure_name in CORPUS_TERMHOOD, TERMHOOD, EMBEDDING_TERMHOOD:
        evolved = map_domains(evaluate_evolved, measure_name)
        results[f"**{measure_name}**"] = evolved[:, 0]
        if measure_name == TERMHOOD:
            results["– with wordfreq's small lists"] = evolved[:, 1]
            results["– with the language left out too"] = map_domains(evaluate_unseen_language)
        for model_name in REGRESSION, TREES:
            row_name = f"{model_name} on the terminals of {measure_name}"
            results[row_name] = map_domains(evaluate_model, model_name, measure_name)
    return results


def describe_coverage(data: Path) -> str:
    shares = [
        len(corpus.terms.intersection(split_variants(corpus.table))) / len(corpus.terms)
        for corpus in list_corpora(data)
    ]
    return (
        f"The candidates' variants include {np.mean(shares):.1%} of the terms as written, "
        f"between {min(shares):.1%} and {max(shares):.1%} by corpus."
    )


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    coverage = describe_coverage(options.data)
    write_results(
        options.results / "termhood.md",
        "# Terms from raw text",
        "`python experiments/termhood.py DATA`. "
        "[Method](../docs/benchmarks.md#terms-from-raw-text).",
        "F1 against all terms of a domain that was left out, at a threshold that was fitted to the "
        "other two. The domains are corruption, dressage and wind energy.",
        format_table([format_row(*item) for item in evaluate_rankers(options.data).items()]),
        coverage,
    )
