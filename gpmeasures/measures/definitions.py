"""The classic measures, each written once in the formula language.

`ngram_extension` fills in the templates: O is the observed count, E the expected count, and ratio
O / E. Of the k parts' counts, f1 is the first, f2 the last, total their sum and root their
geometric mean. Conventions follow the UCS toolkit, with natural logarithms where it has base 10.
"""

from typing import NamedTuple


class Definition(NamedTuple):
    """A measure's formula template and one-line summary."""

    template: str
    summary: str
    #: Whether it generalises to n parts. A measure of the 2×2 contingency table does not.
    is_natural: bool = True


# The other three cells of the 2×2 contingency table.
_O12, _O21, _O22 = "({f1} - {O})", "({f2} - {O})", "(N - {f1} - {f2} + {O})"
# O11 O22 - O12 O21
_DETERMINANT = "({O} * N - {f1} * {f2})"
_LIKELIHOOD = " + ".join(
    f"{cell} * ln({cell} * N / ({row} * {column}))"
    for cell, row, column in (
        ("{O}", "{f1}", "{f2}"),
        (_O12, "{f1}", "(N - {f2})"),
        (_O21, "(N - {f1})", "{f2}"),
        (_O22, "(N - {f1})", "(N - {f2})"),
    )
)

COUNT_DEFINITIONS = {
    "frequency": Definition("{O}", "frequency of the n-gram"),
    "pmi": Definition("ln({ratio})", "pointwise mutual information"),
    "npmi": Definition(
        "ln({ratio}) / ({npmi_factor} ln(N / {O}))", "PMI divided by its highest possible value"
    ),
    "mi2": Definition("ln({O} * {ratio})", "PMI with the count squared"),
    "mi3": Definition("ln({O}^2 * {ratio})", "PMI with the count cubed"),
    "local-mi": Definition("{O} * ln({ratio})", "PMI times the count"),
    "dice": Definition("{k} * {O} / {total}", "frequency relative to the parts' mean frequency"),
    "log-dice": Definition("14 + ln({k} * {O} / {total}) / ln(2)", "Dice on a scale up to 14"),
    "jaccard": Definition(
        "{O} / ({total} - {O})", "frequency relative to that of either part", is_natural=False
    ),
    "min-sensitivity": Definition(
        "{O} / {largest}", "frequency relative to that of the commonest part"
    ),
    "geometric-mean": Definition("{O} / {root}", "frequency relative to the parts' geometric mean"),
    "t-score": Definition("({O} - {E}) / sqrt({O})", "frequency above chance, by the t-test"),
    "z-score": Definition("({O} - {E}) / sqrt({E})", "frequency above chance, by the z-test"),
    "poisson-stirling": Definition("{O} * (ln({ratio}) - 1)", "approximate Poisson surprise"),
    "chi-squared": Definition(
        f"N * {_DETERMINANT} * abs({_DETERMINANT})"
        f" / ({{f1}} * {{f2}} * (N - {{f1}}) * (N - {{f2}}))",
        "association by Pearson's chi-squared test",
        is_natural=False,
    ),
    "log-likelihood": Definition(
        f"2 * sign({_DETERMINANT}) * ({_LIKELIHOOD})",
        "association by the log-likelihood test (G²)",
        is_natural=False,
    ),
    "odds-ratio": Definition(
        f"ln(({{O}} + 0.5) * ({_O22} + 0.5) / (({_O12} + 0.5) * ({_O21} + 0.5)))",
        "log odds ratio of the parts",
        is_natural=False,
    ),
    "relative-risk": Definition(
        f"ln({{O}} * (N - {{f2}}) / (max({_O12}, 0.5) * {{f2}}))",
        "log of how much likelier the last part makes the first",
        is_natural=False,
    ),
    "log-ratio": Definition(
        f"ln({{O}} * (N - {{f1}}) / (max({_O21}, 0.5) * {{f1}})) / ln(2)",
        "binary log of how much likelier the first part makes the last",
        is_natural=False,
    ),
    "delta-p-forward": Definition(
        f"{{O}} / {{f1}} - {_O21} / max(N - {{f1}}, 1)",
        "how well the first part predicts the last",
        is_natural=False,
    ),
    "delta-p-backward": Definition(
        f"{{O}} / {{f2}} - {_O12} / max(N - {{f2}}, 1)",
        "how well the last part predicts the first",
        is_natural=False,
    ),
}

#: Measures of an entire n-gram, which read its statistics and take no extension pattern.
CONTEXT_DEFINITIONS = {
    "c-value": Definition(
        "{log2_n} * ({O} - f_longer / max(longer, 1))",
        "frequency minus the mean frequency of longer candidates",
    ),
    "fisher": Definition("fisher", "-ln p of Fisher's exact test"),
}

# The count that the n-gram's general-language frequency predicts.
_EXPECTED = "(N * 10^(zipf_whole - 9))"
#: Measures of how much commoner an n-gram is in the corpus than in general language.
KEYNESS_DEFINITIONS = {
    "weirdness": Definition(
        f"{{O}} / {_EXPECTED}", "frequency relative to general language (Ahmad et al. 1999)"
    ),
    # The limit of Rayson and Garside's statistic for a reference corpus of unlimited size.
    "log-likelihood-keyness": Definition(
        f"2 * sign({{O}} - {_EXPECTED}) * ({{O}} * ln({{O}} / {_EXPECTED}) - {{O}} + {_EXPECTED})",
        "frequency above that in general language, by the log-likelihood test",
    ),
    "simple-maths": Definition(
        "({O} * 1000000 / N + 1) / (10^(zipf_whole - 3) + 1)",
        "weirdness with 1 per million added to both frequencies (Kilgarriff 2009)",
    ),
}

#: Models of composition. u and v are the vectors of an expression's words.
COMPOSITION_DEFINITIONS = {
    "additive": Definition("sim_add", "likeness of the expression's vector to u + v"),
    "unit-additive": Definition("sim_unit", "likeness to u + v, with both at length 1"),
    "multiplicative": Definition("sim_mult", "likeness to the product of u and v, cell by cell"),
    "adaptive-additive": Definition("sim_adaptive", "likeness to a sum that favours the nearer"),
    "dilation": Definition("sim_dilation", "likeness to v, stretched along u"),
    "first-word": Definition("sim_first", "likeness to u alone"),
    "last-word": Definition("sim_last", "likeness to v alone"),
    "neighbour-overlap": Definition("overlap", "the share of neighbours that u + v also has"),
}

_CTQ = "0.9 * f_whole / {total} + 0.1 * (f_slot_first / {total}) * (f_slot_last / {total})"
# A template's count can be 0.
_CTQ_B = _CTQ.format(total="max(f_template, 1)")
_CTQ_S = _CTQ.format(total="max(f_templates, 1)")
#: For candidate translations (Baldwin and Tanaka 2004; Bungum 2008).
TRANSLATION_DEFINITIONS = {
    "ref": Definition("f_whole", "the count of the whole translation"),
    "ctq-b": Definition(_CTQ_B, "the whole and its slots, as shares of the template's instances"),
    "ctq-s": Definition(_CTQ_S, "the whole and its slots, as shares of all templates' instances"),
    "bidir": Definition(f"{_CTQ_S} + entries", "ctq-s, plus the entries that give the translation"),
}
CONTEXT_DEFINITIONS |= KEYNESS_DEFINITIONS | COMPOSITION_DEFINITIONS | TRANSLATION_DEFINITIONS

H_SUMMARY = "PMI that leaves out the stop words inside (Petrović et al. 2006)"

_M205 = (
    "if(stop_b, ln(f_abc / (f_a * f_c) * (f_abc / (f_ab - f_c + f_c / (f_bc - f_b + f_abc)) * N"
    " + f_b)) * (f_c * f_b), if(stop_c, N * f_a, ln(ln(f_abc / (f_a * ln(f_abc / (f_a * f_c) * "
    "f_bc / (f_bc + f_b) * if(stop_b, f_a, N) / (-14.426 + f_b) * N / ln(ln((f_bc - f_b) * 2)) "
    "/ ln(ln(f_a * f_c * 2)) * N)) * f_bc / (f_bc + f_b) * N / (-14.426 + f_b) * N / "
    "ln(ln(ln(ln(f_abc / (ln(N * f_a / (f_a / (f_abc / (f_a * f_c) * f_bc / (f_abc + f_b) * N /"
    " (-14.426 + f_b) * N / ln(ln(f_b * f_c)) / ln(ln(ln(ln(f_abc / (f_a * f_c) * f_c)) * 2)) *"
    " N) * N) * N) * f_c) * (f_a + f_b))) * ln(ln(f_abc / (ln(f_abc / (f_a / (if(stop_b, f_a, "
    "N) * (-14.426 + f_b)) * N) * N) * f_c) * (f_a + f_b))))) / ln(ln(ln(ln(f_abc / (f_a * f_c)"
    " * (f_a + f_b))) * 2)) * N))) * N)"
)

#: The trigram measures that Šnajder, Dalbelo Bašić, Petrović and Sikirić (2008) evolved.
TRIGRAM_DEFINITIONS = {
    "M13": Definition(
        "if(stop_b, -0.423 * f_a * f_c / f_abc^2, 1 - f_b / f_abc)",
        "a short evolved trigram measure (Šnajder et al. 2008)",
    ),
    "M205": Definition(_M205, "the best evolved trigram measure of Šnajder et al. 2008"),
}
