"""Subprocess helpers that measure time, memory and disk usage. Requires Linux."""

import lzma
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class ResourceUsage(NamedTuple):
    seconds: float
    megabytes: float
    #: The peak size of the temporary files and the output table.
    disk_megabytes: float

    def format_cells(self) -> dict[str, str]:
        return {"Seconds": f"{self.seconds:.1f}", "Peak MB": f"{self.megabytes:,.0f}"}


def measure_process(
    directory: Path, *command: object, interpreter: str | Path = sys.executable
) -> ResourceUsage:
    """Run `interpreter` with `command`, monitoring the file system of `directory`."""
    initial_free_bytes = minimum_free_bytes = shutil.disk_usage(directory).free
    started = time.perf_counter()
    process = subprocess.Popen(
        [interpreter, *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak_kilobytes = 0
    status_path = Path(f"/proc/{process.pid}/status")
    while process.poll() is None:
        # getrusage would include the peak of the parent process.
        peak_kilobytes = max(
            [peak_kilobytes, *map(int, re.findall(r"VmHWM:\s*(\d+)", status_path.read_text()))]
        )
        minimum_free_bytes = min(minimum_free_bytes, shutil.disk_usage(directory).free)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"command failed: {command}")
    result = ResourceUsage(
        time.perf_counter() - started,
        peak_kilobytes / 1024,
        (initial_free_bytes - minimum_free_bytes) / 2**20,
    )
    print(*command, result, file=sys.stderr)
    return result


def decompress_wikipedia(data: Path, directory: Path, pattern: str = "text-*.xz") -> list[Path]:
    """Decompress the Wikipedia files that match `pattern` into `directory`; return their paths."""
    paths = []
    for compressed_path in sorted((data / "wikipedia").glob(pattern)):
        paths.append(directory / compressed_path.stem)
        with lzma.open(compressed_path) as source, paths[-1].open("wb") as target:
            shutil.copyfileobj(source, target)
    return paths


def write_first_words(source: Path, target: Path, word_count: int) -> None:
    """Copy the first lines of `source` that have at least `word_count` words in total."""
    with source.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8") as file:
        while word_count > 0:
            word_count -= len((line := next(lines)).split())
            file.write(line)


@contextmanager
def serve_workbench(project: Path, *arguments: object) -> Iterator[str]:
    """Start a workbench server and yield its URL."""
    command = [sys.executable, "-m", "gpmeasures", "workbench", "--port=0", "--project", project]
    with subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()
