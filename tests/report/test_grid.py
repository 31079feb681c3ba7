import subprocess
import sys

from gpmeasures.report.grid import format_columns


def test_columns_escape_control_characters():
    assert format_columns(["a", "b"], [["[red]\x1b", "1"]]) == "a          b\n[red]\\x1b  1"


def test_grid_import_loads_no_pandas():
    code = "import sys, gpmeasures.report.grid; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
