"""Time the `sweep` command on one core and on two. Writes results/scaling.md."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import describe_machine, format_table, make_argument_parser, write_results

RUN_COUNT = 40
SETTINGS = "[settings]\nparsimony = { min = 0.01, max = 0.05 }\n"


def time_sweeps(directory: Path, names: list[str], run_count: int, jobs: int) -> float:
    """Return the seconds for concurrent sweeps, one per output directory in `names`."""
    (directory / "plan.toml").write_text(f"runs = {run_count}\n{SETTINGS}")
    command = [sys.executable, "-m", "gpmeasures", "sweep", "plan.toml", f"--jobs={jobs}", "-qo"]
    started = time.perf_counter()
    sweeps = [
        subprocess.Popen([*command, name], cwd=directory, stdout=subprocess.DEVNULL)
        for name in names
    ]
    if any(sweep.wait() for sweep in sweeps):
        raise SystemExit("a sweep failed")
    return time.perf_counter() - started


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        times = {
            "`--jobs 1`": time_sweeps(directory, ["one"], RUN_COUNT, 1),
            "`--jobs 2`": time_sweeps(directory, ["two"], RUN_COUNT, 2),
            "Two commands at once, half the runs each": time_sweeps(
                directory, ["a", "b"], RUN_COUNT // 2, 1
            ),
        }
        serial_results, parallel_results = (
            (directory / name / "results.tsv").read_bytes() for name in ("one", "two")
        )
    comparison = "the same" if serial_results == parallel_results else "DIFFERENT"
    write_results(
        options.results / "scaling.md",
        "# Sweeps on two cores",
        f"`python experiments/scaling.py DATA` on {describe_machine()}.\n"
        f"{RUN_COUNT} runs on the embedded sample, with {comparison} "
        "results for either `--jobs`.\n"
        "The last row is the upper bound on the speed-up for this machine.",
        format_table(
            [
                {"Sweep": name, "Seconds": f"{elapsed:.1f}"}
                | {"Speed-up": f"{times['`--jobs 1`'] / elapsed:.2f}"}
                for name, elapsed in times.items()
            ]
        ),
    )
