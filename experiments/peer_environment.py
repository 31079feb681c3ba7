"""The virtual environment of the peers: compared tools that require an older Python."""

import os
import subprocess
from pathlib import Path

PEER_SCRIPTS = Path(__file__).parent / "external"
_DEFAULT_DIRECTORY = Path(__file__).parent.parent / ".venv-peers"


def find_peer_python() -> Path:
    interpreter = Path(os.environ.get("GPMEASURES_PEERS", _DEFAULT_DIRECTORY), "bin", "python")
    if not interpreter.exists():
        raise SystemExit(
            f"{interpreter} does not exist: run `make peers`, or set GPMEASURES_PEERS to the "
            "directory of the peer environment"
        )
    return interpreter


def run_peer_python(*arguments: str | Path) -> str:
    """Return the standard output of the peer interpreter, called with `arguments`."""
    return subprocess.check_output([find_peer_python(), *arguments], text=True)


def get_peer_version(package: str) -> str:
    code = f"from importlib.metadata import version; print(version({package!r}))"
    return run_peer_python("-c", code).strip()
