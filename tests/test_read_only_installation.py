"""Scoring and plotting when neither the package directory nor the home directory is writable."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import gpmeasures

SCRIPT = """
import pandas as pd
import gpmeasures

print(gpmeasures.__file__)
print(gpmeasures.score(pd.DataFrame({"f_a": [6], "f_ab": [3]}), "f_ab / f_a").item())
gpmeasures.plot_tree("f_ab / f_a", "tree.svg")
"""


def test_kernels_and_plots_work_without_writable_cache_directory(tmp_path):
    package_directory = tmp_path / "gpmeasures"
    shutil.copytree(
        Path(gpmeasures.__file__).parent,
        package_directory,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    # Root ignores permission bits, but cannot create a directory at the path of a regular file.
    for module_path in list(package_directory.rglob("__init__.py")):
        module_path.with_name("__pycache__").touch()
    home_path, temporary_directory = tmp_path / "home", tmp_path / "temporary"
    home_path.touch()
    temporary_directory.mkdir()
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("NUMBA_", "XDG_", "MPL", "PYTHON"))
    }
    environment |= {"HOME": str(home_path), "TMPDIR": str(temporary_directory)}

    result = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == [str(package_directory / "__init__.py"), "0.5"]
    assert "<svg" in (tmp_path / "tree.svg").read_text()
    assert list(tmp_path.rglob("*.nbi")) == []
    assert list(temporary_directory.iterdir()) == []
