import math

import numpy as np
import pandas as pd
import pytest
from nltk.metrics import BigramAssocMeasures, QuadgramAssocMeasures, TrigramAssocMeasures
from reference import OPERATIONS, compute_reference_score
from scipy.stats import chi2_contingency
from scipy.stats.contingency import relative_risk
from tables import make_synthetic_table

from gpmeasures import GpmeasuresError, catalogue, classic, read_table, score
from gpmeasures.dataset.schema import LENGTHS

LN10 = math.log(10)
#: The measure, its UCS column, and the factor that converts UCS's value.
UCS = [
    ("frequency", "am.frequency", 1),
    ("pmi", "am.MI", LN10),
    ("mi2", "am.MI2", LN10),
    ("mi3", "am.MI3", LN10),
    ("local-mi", "am.local.MI", LN10),
    ("dice", "am.Dice", 1),
    ("jaccard", "am.Jaccard", 1),
    ("min-sensitivity", "am.MS", 1),
    ("geometric-mean", "am.gmean", 1),
    ("t-score", "am.t.score", 1),
    ("z-score", "am.z.score", 1),
    ("chi-squared", "am.chi.squared", 1),
    ("log-likelihood", "am.log.likelihood", 1),
    ("poisson-stirling", "am.Poisson.Stirling", LN10),
    ("odds-ratio", "am.odds.ratio.disc", LN10),
    ("relative-risk", "am.relative.risk", LN10),
]


def make_bigram_table(joint, first, second, size):
    return pd.DataFrame({"f_ab": [joint], "f_a": first, "f_b": second, "N": size})


@pytest.mark.parametrize(("name", "column", "factor"), UCS)
def test_scores_match_ucs_toolkit(data_directory, name, column, factor):
    table = read_table(data_directory / "formats/ucs-gold-100.ds")
    np.testing.assert_allclose(score(table, name), table[column].astype(float) * factor, 1e-7)


@pytest.mark.parametrize(
    "name", ["pmi", "dice", "z-score", "t-score", "chi-squared", "log-likelihood"]
)
def test_scores_match_published_krenn_scores(data_directory, name):
    table = read_table(data_directory / "formats/krenn_pp_verb.ds")
    column, factor = next(entry[1:] for entry in UCS if entry[0] == name)
    np.testing.assert_allclose(score(table, name), table[column].astype(float) * factor, 1e-6, 1e-7)


def test_bigram_scores_match_nltk_and_scipy():
    table = make_synthetic_table(60).assign(N=20_000)
    scores = {name: score(table, name) for name in catalogue(2)}
    nltk = BigramAssocMeasures
    for row in table.itertuples():
        joint, first, second, size = row.f_ab, row.f_a, row.f_b, row.N
        counts = (joint, (first, second), size)
        cells = np.array([[joint, first - joint], [second - joint, size - first - second + joint]])
        sign = np.sign(joint * size - first * second)
        forward = relative_risk(joint, first, second - joint, size - first).relative_risk
        backward = relative_risk(joint, second, first - joint, size - second).relative_risk
        given_first, given_second = cells[:, 0] / cells.sum(1), cells[0] / cells.sum(0)
        expected = {
            "pmi": nltk.pmi(*counts) * math.log(2),
            "npmi": nltk.pmi(*counts) / -math.log2(joint / size),
            "mi3": math.log(nltk.mi_like(*counts) * size),
            "dice": nltk.dice(*counts),
            "log-dice": 14 + math.log2(nltk.dice(*counts)),
            "jaccard": nltk.jaccard(*counts),
            "t-score": nltk.student_t(*counts),
            "chi-squared": sign * chi2_contingency(cells, False).statistic,
            "log-likelihood": sign * chi2_contingency(cells, False, "log-likelihood").statistic,
            "relative-risk": math.log(backward),
            "log-ratio": math.log2(forward),
            "delta-p-forward": given_first[0] - given_first[1],
            "delta-p-backward": given_second[0] - given_second[1],
        }
        actual = {name: scores[name][row.Index] for name in expected}
        assert actual == pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize(
    ("length", "nltk"), [(3, TrigramAssocMeasures), (4, QuadgramAssocMeasures)]
)
def test_natural_generalisation_matches_nltk(length, nltk):
    table = make_synthetic_table(20, length)
    words = table[["f_a", "f_b", "f_c", "f_d"][:length]].to_numpy().tolist()
    ngram_count = table[f"f_{'abcd'[:length]}"].tolist()
    counts = [
        (joint, tuple(word_counts), 1_000_000)
        for joint, word_counts in zip(ngram_count, words, strict=True)
    ]
    np.testing.assert_allclose(score(table, "pmi"), [nltk.pmi(*c) * math.log(2) for c in counts])
    np.testing.assert_allclose(score(table, "t-score"), [nltk.student_t(*c) for c in counts])


def test_log_likelihood_is_signed_g_squared():
    attracted, repelled = make_bigram_table(2, 4, 4, 20), make_bigram_table(1, 500, 500, 1000)
    observed, expected = np.array([2, 2, 2, 14]), np.array([0.8, 3.2, 3.2, 12.8])
    g_squared = 2 * np.sum(observed * np.log(observed / expected))
    assert score(attracted, "log-likelihood")[0] == pytest.approx(g_squared)
    for name in ("log-likelihood", "chi-squared"):
        assert score(attracted, name)[0] > 0
        assert score(repelled, name)[0] < 0


def test_pmi_formula_is_exact_for_tiny_probabilities():
    table = make_bigram_table(3, 100, 120, 10_000_000)
    formula_scores = score(table, "ln((f_ab / N) / ((f_a / N) * (f_b / N)))")
    expected = math.log(3 * 10_000_000 / (100 * 120))
    assert formula_scores[0] == pytest.approx(expected)
    assert score(table, "pmi")[0] == pytest.approx(expected)


@pytest.mark.parametrize("length", LENGTHS)
def test_classic_measures_need_no_protected_division(length):
    # Words that occur nowhere else leave two cells of the 2×2 table empty.
    row = dict.fromkeys(make_synthetic_table(1, length), 3) | {"N": 1000}
    row |= {"stop_b": 1, "stop_c": 0, "stop_d": 0}
    unguarded = OPERATIONS | {"/": lambda x, y: x / y}
    for name, formula in catalogue(length).items():
        assert name == "M205" or math.isfinite(compute_reference_score(formula, row, unguarded)), (
            name
        )


def compute_dice(ngram_count, *parts):
    return len(parts) * ngram_count / sum(parts)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("words", lambda t: compute_dice(t.f_abcd, t.f_a, t.f_b, t.f_c, t.f_d)),
        (
            "G1",
            lambda t: (
                (compute_dice(t.f_abcd, t.f_a, t.f_bcd) + compute_dice(t.f_abcd, t.f_abc, t.f_d))
                / 2
            ),
        ),
        ("middle", lambda t: compute_dice(t.f_abcd, t.f_ab, t.f_cd)),
        (
            "pairs",
            lambda t: (
                sum(
                    compute_dice(t[f"f_{x}{y}"], t[f"f_{x}"], t[f"f_{y}"])
                    for x, y in ["ab", "bc", "cd"]
                )
                / 3
            ),
        ),
        ("overlap", lambda t: compute_dice(t.f_abcd, t.f_abc, t.f_bcd)),
        (
            "splits",
            lambda t: (
                sum(
                    compute_dice(t.f_abcd, t[f"f_{'abcd'[:i]}"], t[f"f_{'abcd'[i:]}"])
                    for i in (1, 2, 3)
                )
                / 3
            ),
        ),
        ("bigrams", lambda t: compute_dice(t.f_abcd, t.f_ab, t.f_bc, t.f_cd)),
        (
            "stop",
            lambda t: np.select(
                [(t.pos_b == "ADP") & (t.pos_c == "ADP"), t.pos_b == "ADP", t.pos_c == "ADP"],
                [
                    3 * compute_dice(t.f_abcd, *kept)
                    for kept in [(t.f_a, t.f_d), (t.f_a, t.f_c), (t.f_b, t.f_d)]
                ],
                compute_dice(t.f_abcd, t.f_a, t.f_b, t.f_c, t.f_d),
            ),
        ),
    ],
)
def test_extension_patterns_match_definitions(pattern, expected):
    table = make_synthetic_table(40, 4)
    np.testing.assert_allclose(score(table, f"dice:{pattern}"), expected(table))


def test_h_and_m13_match_published_definitions():
    t = make_synthetic_table(40, 3)
    stop, (a, b, c, abc) = t.pos_b == "ADP", (t[f] / t.N for f in ("f_a", "f_b", "f_c", "f_abc"))
    h = np.where(stop, 2 * np.log(abc / (a * c)), np.log(abc / (a * b * c)))
    m13 = np.where(stop, -0.423 * t.f_a * t.f_c / t.f_abc**2, 1 - t.f_b / t.f_abc)
    np.testing.assert_allclose(score(t, "H"), h)
    np.testing.assert_allclose(score(t, "M13"), m13)


def test_m205_matches_published_tree(data_directory):
    table = make_synthetic_table(20, 3)
    tokens = (data_directory.parent / "papers/m205-postfix.txt").read_text().split()

    def evaluate_postfix(row):
        stack = []
        for token in tokens:
            if token == "ln":
                stack.append(OPERATIONS["ln"](stack.pop()))
            elif token in OPERATIONS:
                stack[-2:] = [OPERATIONS[token](*stack[-2:])]
            elif token.startswith("IF"):
                stack[-2:] = [stack[-2] if row[f"pos_{token[6]}"] == "ADP" else stack[-1]]
            else:
                name = token.replace("f(", "f_").strip("()")
                stack.append(float(row.get(name, name)))
        return stack[0]

    assert classic("M205", 3).size == len(tokens) == 205
    np.testing.assert_allclose(
        score(table, "M205"), table.apply(evaluate_postfix, axis="columns"), 1e-9
    )


def test_catalogue_lists_distinct_applicable_formulas():
    assert len(set(catalogue(3).values())) == len(catalogue(3))
    assert {"H", "M13", "M205", "chi-squared:pairs"} <= catalogue(3).keys()
    assert not {"H", "M13", "pmi:stop"} & catalogue(3, optional=()).keys()


def test_classic_ignores_case_and_separators():
    assert classic("logDice") == classic("log_dice") == classic("LOG-DICE")


@pytest.mark.parametrize(
    ("name", "length", "message"),
    [
        ("pim", 2, "did you mean pmi"),
        ("M13", 2, "for 3-grams"),
        ("chi-squared:words", 3, "takes the patterns splits"),
        ("pmi", max(LENGTHS) + 1, f"1 to {max(LENGTHS)} words"),
    ],
)
def test_classic_rejects_unknown_measure(name, length, message):
    with pytest.raises(GpmeasuresError, match=message):
        classic(name, length)
