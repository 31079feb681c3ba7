"""Time and memory of `count` and of its peers. Writes results/counting.md. Requires Linux."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import describe_machine, format_table, make_argument_parser, write_results
from peer_environment import PEER_SCRIPTS, find_peer_python
from process_monitor import ResourceUsage, decompress_wikipedia, measure_process, write_first_words

REPEAT_COUNT = 3
PEERS = {"NLTK": "nltk", "Colibri Core": "colibri", "gensim Phrases": "gensim"}
LENGTH_OPTIONS = ("-n", "2-3")
COUNTS_ONLY_OPTIONS = (*LENGTH_OPTIONS, "--counts-only")


def measure_count(directory: Path, *options: object, repeat_count: int = 1) -> ResourceUsage:
    usages = []
    for _ in range(repeat_count):
        usages.append(
            measure_process(
                directory, "-m", "gpmeasures", "count", *options, "-o", directory / "t.tsv"
            )
        )
        (directory / "t.tsv").unlink()
    return ResourceUsage(*map(median, zip(*usages, strict=True)))


def write_corpora(data: Path, directory: Path) -> None:
    """Decompress the corpora, and write the tagged one in every format."""
    decompress_wikipedia(data, directory, "*.xz")
    plain, tagged, conllu = (
        (directory / f"10M.{extension}").open("w") for extension in ("txt", "pos", "conllu")
    )
    with (directory / "tagged.vrt").open() as lines, plain, tagged, conllu:
        tokens = []
        for line in lines:
            if "\t" in line:
                tokens.append(line.rstrip("\n").replace(" ", "_").split("\t"))
            elif tokens:
                print(*(form for form, _, _ in tokens), file=plain)
                print(*(f"{form}/{tag}" for form, tag, _ in tokens), file=tagged)
                for number, (form, tag, lemma) in enumerate(tokens, 1):
                    print(f"{number}\t{form}\t{lemma}\t{tag}\t_\t_\t0\tdep\t_\t_", file=conllu)
                print(file=conllu)
                tokens = []
    write_first_words(directory / "text-1.txt", directory / "10M-words.txt", 10**7)


def compare_with_peers(directory: Path, peer_python: Path) -> list[dict[str, str]]:
    text = directory / "10M.txt"
    counts_only = measure_count(directory, text, *COUNTS_ONLY_OPTIONS, repeat_count=REPEAT_COUNT)
    one_core = measure_count(directory, text, *COUNTS_ONLY_OPTIONS, "-j1")
    full = measure_count(
        directory, directory / "tagged.vrt", *LENGTH_OPTIONS, repeat_count=REPEAT_COUNT
    )
    rows = []
    for name, peer in PEERS.items():
        interpreter = sys.executable if peer == "nltk" else peer_python
        peer_usage = measure_process(
            directory, PEER_SCRIPTS / "counters.py", peer, text, interpreter=interpreter
        )
        ratios = [
            f"{peer_usage.seconds / usage.seconds:.1f}" for usage in (counts_only, one_core, full)
        ]
        rows.append(
            {"Peer": name, **peer_usage.format_cells(), "× `--counts-only`": ratios[0]}
            | {"× on one core": ratios[1], "× all statistics, tagged": ratios[2]}
        )
    return rows


def measure_formats(directory: Path) -> list[dict[str, str]]:
    inputs = {
        "Tokenised text": ["10M.txt"],
        "Raw text (10M words)": ["10M-words.txt"],
        "Raw text, `--language en`": ["10M-words.txt", "--language=en"],
        "word/TAG": ["10M.pos"],
        "Vertical": ["tagged.vrt"],
        "CoNLL-U": ["10M.conllu"],
    }
    rows = []
    for name, (file, *options) in inputs.items():
        usages = [
            measure_count(directory, directory / file, *options, *mode)
            for mode in (COUNTS_ONLY_OPTIONS, LENGTH_OPTIONS)
        ]
        cells = [f"{usage.seconds:.1f} s, {usage.megabytes:,.0f} MB" for usage in usages]
        rows.append({"Format": name, "`--counts-only`": cells[0], "All statistics": cells[1]})
    return rows


def measure_sizes(directory: Path) -> list[dict[str, str]]:
    texts = sorted(directory.glob("text-*.txt"))
    sizes = {"10M": [directory / "10M-words.txt"], "32M": texts[:2], "64M": texts}
    rows = []
    for label, mode in (
        ("`--counts-only`", COUNTS_ONLY_OPTIONS),
        ("All statistics", LENGTH_OPTIONS),
    ):
        usages = {words: measure_count(directory, *files, *mode) for words, files in sizes.items()}
        rows += [
            {
                "Words": words,
                "Mode": label,
                **usage.format_cells(),
                "Disk MB": f"{usage.disk_megabytes:,.0f}",
            }
            | {"× time for 10M": f"{usage.seconds / usages['10M'].seconds:.1f}"}
            for words, usage in usages.items()
        ]
    return rows


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    peer_python = find_peer_python()
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_corpora(options.data, Path(temporary_directory))
        write_results(
            options.results / "counting.md",
            "# Counting",
            f"`python experiments/counting.py DATA` on {describe_machine()}.\n"
            "[Method](../docs/benchmarks.md#counting).",
            "## Against the peers, on 10M tokens",
            "Each ratio is the peer's time divided by that of `count`.",
            format_table(compare_with_peers(Path(temporary_directory), peer_python)),
            "## By format, on 10M tokens",
            format_table(measure_formats(Path(temporary_directory))),
            "## By size, on raw text",
            format_table(measure_sizes(Path(temporary_directory))),
        )
