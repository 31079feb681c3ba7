"""The options that several commands share."""

from collections.abc import Callable, Sequence
from typing import Any

import click
from click import option
from click.core import ParameterSource

from gpmeasures.cli.files import OUTPUT_PATH, PATH, check_table_option
from gpmeasures.corpus.options import RELATIONS, CandidateOptions
from gpmeasures.corpus.readers.formats import FORMATS
from gpmeasures.dataset.schema import LENGTHS
from gpmeasures.io.embeddings import DEFAULT_EMBEDDING_MODEL
from gpmeasures.semantics.options import (
    CONTEXTS,
    PRESETS,
    REDUCTIONS,
    SIMILARITIES,
    WEIGHTS,
    CompositionOptions,
    SpaceOptions,
)

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]

LENGTH_RANGE = f"{min(LENGTHS)}-{max(LENGTHS)}"


def combine_options(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds all the options, in the given order."""

    def add_options(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add_options


def make_field_option(
    options_class: type, name: str, description: str, choices: Sequence[str] = ()
) -> Decorator:
    """Return an option with the name, type and default of a dataclass field."""
    return option(
        f"--{name.replace('_', '-')}",
        type=click.Choice(choices) if choices else None,
        default=getattr(options_class, name),
        show_default=True,
        help=description,
    )


def make_table_output_option(description: str) -> Decorator:
    """Return the option `--output` for a table, whose extension is checked while parsing."""
    return option("-o", "--output", type=OUTPUT_PATH, callback=check_table_option, help=description)


def get_explicit_options(values: dict[str, Any]) -> dict[str, Any]:
    """Return the `values` from the command line, so that the library supplies all defaults."""
    get_source = click.get_current_context().get_parameter_source
    return {
        name: value
        for name, value in values.items()
        if get_source(name) is ParameterSource.COMMANDLINE
    }


as_json = option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
quiet = option("-q", "--quiet", is_flag=True, help="Hide the progress display.")
jobs = option("-j", "--jobs", type=int, help="Number of worker processes.  [default: one per core]")
cluster = option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
table_output = make_table_output_option(
    "Output table: TSV, CSV, Parquet or xlsx.  [default: print TSV]"
)
encoding = option(
    "--encoding",
    default="utf-8",
    metavar="NAME",
    help="Encoding of input files that are not Unicode.",
)
verdicts = option(
    "--verdicts", metavar="YES/NO", help="The sheet's words for yes and no, such as da/ne."
)
empty_is_no = option("--empty-is-no", is_flag=True, help="Read an empty label cell as no.")
fit = option(
    "--fit", type=PATH, metavar="TABLE", help="Labelled table to fit the measure's weights to."
)
label_column = option(
    "--label-column", default="label", metavar="NAME", help="Column that contains the labels."
)
length = option(
    "-n",
    "--length",
    type=click.IntRange(min(LENGTHS), max(LENGTHS)),
    help="Select the n-grams of this number of words.",
)
opaque = option(
    "--opaque",
    type=float,
    metavar="RATING",
    help="Maximum rating that counts as opaque.  [default: 3 of 5]",
)
terminals = option(
    "--terminal",
    "terminals",
    multiple=True,
    metavar="NAME",
    help="Additional column that formulas may read. Repeatable.",
)
min_freq = make_field_option(
    CandidateOptions, "min_freq", "Minimum number of occurrences of a candidate."
)
embedding_model = option(
    "--embedding-model",
    metavar="NAME",
    help="Name or directory of a model2vec model; implies --embeddings.  "
    f"[default: {DEFAULT_EMBEDDING_MODEL}]",
)
space = option("--space", type=PATH, help="Saved space to use instead of building one.")

format_options = combine_options(
    option("--spacy", metavar="MODEL", help="spaCy model that tags and parses raw text."),
    option("--format", type=click.Choice(FORMATS), help="Corpus format.  [default: detected]"),
    option("--columns", metavar="LIST", help="Columns of a vertical file, such as word,lemma,tag."),
    option(
        "--text-column",
        metavar="NAME",
        help="Column of a CSV, TSV or JSON Lines corpus with the text.  [default: text]",
    ),
    option("--tag-map", type=PATH, help="File with a tag and its Universal tag on each line."),
    option("--wrapped", is_flag=True, help="Do not end a sentence at a line break in raw text."),
    option("--document-per-file", is_flag=True, help="Do not start a document at an empty line."),
    encoding,
    jobs,
    quiet,
)
reader_options = combine_options(
    option("--language", metavar="CODE", help="Language of the stop words and of the lemmatizer."),
    option("--stop-words", type=PATH, help="File of additional stop words; !word removes one."),
    option("--lemmas", type=PATH, help="File with a word form and its lemma on each line."),
    format_options,
)
candidate_options = combine_options(
    option(
        "-n",
        "--length",
        "n",
        metavar="N",
        help=f"Number of words in a candidate, or a range such as {LENGTH_RANGE}.  [default: 2]",
    ),
    min_freq,
    option(
        "--pattern",
        "patterns",
        multiple=True,
        metavar="TAGS",
        help='Tag pattern, such as "ADJ NOUN|PROPN". Repeatable.  [default: noun phrases]',
    ),
    option("--no-filter", is_flag=True, help="Keep stop words, numerals and punctuation."),
    option("--window", default=1, help="Maximum distance between the words of a pair, in tokens."),
    option(
        "--relation",
        "relations",
        multiple=True,
        type=click.Choice(RELATIONS),
        help="Dependency relation to take pairs from. Repeatable.",
    ),
)
keyness_options = combine_options(
    option(
        "--reference",
        type=PATH,
        multiple=True,
        metavar="CORPUS",
        help="Corpus of general language, in place of wordfreq's frequencies. Repeatable.",
    ),
    option("--embeddings", is_flag=True, help="Add the similarity of the words to the domain."),
    embedding_model,
)
space_options = combine_options(
    space,
    option("--save-space", type=OUTPUT_PATH, help="Save the space here, with the rows' vectors."),
    option(
        "--preset", type=click.Choice(list(PRESETS)), help="Space defaults; thesis: Almić 2014."
    ),
    make_field_option(SpaceOptions, "contexts", "Source of a word's co-occurrences.", CONTEXTS),
    make_field_option(
        SpaceOptions, "span", "Number of context words or tokens on each side of a word."
    ),
    make_field_option(SpaceOptions, "words", "Number of most frequent words that are matrix rows."),
    make_field_option(
        SpaceOptions, "context_words", "Number of most frequent words that are columns."
    ),
    make_field_option(SpaceOptions, "weight", "Weighting of the co-occurrence counts.", WEIGHTS),
    make_field_option(
        SpaceOptions, "smoothing", "Exponent of the context counts in ppmi; 1 disables it."
    ),
    make_field_option(
        SpaceOptions,
        "reduction",
        "Dimensionality reduction; random is random indexing.",
        REDUCTIONS,
    ),
    make_field_option(
        SpaceOptions, "dimensions", "Number of vector dimensions after the reduction."
    ),
    make_field_option(
        CompositionOptions, "similarity", "Similarity function for vectors.", SIMILARITIES
    ),
    make_field_option(
        CompositionOptions, "neighbours", "Number of neighbours for overlap and density."
    ),
    make_field_option(CompositionOptions, "dilation", "Scale factor of composition by dilation."),
)
