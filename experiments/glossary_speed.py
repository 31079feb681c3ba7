"""Time and memory of a glossary and of YAKE. Writes results/glossary_speed.md. Requires Linux."""

import tempfile
from pathlib import Path
from statistics import median

from harness import describe_machine, format_table, make_argument_parser, write_results
from peer_environment import PEER_SCRIPTS, find_peer_python, get_peer_version
from process_monitor import ResourceUsage, decompress_wikipedia, measure_process, write_first_words

WORD_COUNTS = (50_000, 1_000_000, 3_000_000, 10_000_000)
#: YAKE is too slow for larger texts.
MAX_PEER_WORD_COUNT = 1_000_000
REPEAT_COUNT = 3


def measure_size(source: Path, word_count: int) -> dict[str, str]:
    directory, path = source.parent, source.with_name("input.txt")
    write_first_words(source, path, word_count)
    command = ("extract", path, "--language", "en", "-o", directory / "glossary.xlsx")
    usages = [measure_process(directory, "-m", "gpmeasures", *command) for _ in range(REPEAT_COUNT)]
    usage = ResourceUsage(*map(median, zip(*usages, strict=True)))
    row = {"Words": f"{word_count:,}", **usage.format_cells(), "YAKE, seconds": "", "Ratio": ""}
    if word_count <= MAX_PEER_WORD_COUNT:
        peer = measure_process(
            directory, PEER_SCRIPTS / "keywords.py", "en", path, interpreter=find_peer_python()
        )
        row["YAKE, seconds"] = f"{peer.seconds:.1f}"
        row["Ratio"] = f"{peer.seconds / usage.seconds:.1f}×"
    return row


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        (source,) = decompress_wikipedia(options.data, Path(name), "text-1.*")
        rows = [measure_size(source, word_count) for word_count in WORD_COUNTS]
    write_results(
        options.results / "glossary_speed.md",
        "# Speed of a glossary",
        f"`python experiments/glossary_speed.py DATA`, on {describe_machine()}.",
        "The whole process of `gpmeasures extract TEXT --language en -o glossary.xlsx` on "
        f"Wikipedia text, as the median of {REPEAT_COUNT} runs. YAKE {get_peer_version('yake')} "
        "ranks 1- to 3-grams once, without deduplication, and uses one core.",
        format_table(rows),
    )
