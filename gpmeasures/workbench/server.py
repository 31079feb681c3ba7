"""Serving the workbench on a local port."""

import socket
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Unpack

lazy from werkzeug.serving import WSGIRequestHandler, make_server

from gpmeasures.errors import GpmeasuresError, import_extra
from gpmeasures.io.table_reader import TableSources
from gpmeasures.pipelines.count import CountKeywords
from gpmeasures.workbench.app import HOST, create_app
from gpmeasures.workbench.startup import open_project

DEFAULT_PORT = 8765


def serve_workbench(
    source: TableSources | None = None,
    *,
    project: str | PathLike[str] = "workbench",
    labels: Sequence[str | PathLike[str]] = (),
    settings: Mapping[str, Any] | None = None,
    remove: Sequence[str | PathLike[str]] = (),
    overlap: float | None = None,
    port: int | None = None,
    ready: Callable[[str], object] = print,
    **options: Unpack[CountKeywords],
) -> None:
    """Serve a page on localhost for labelling candidates and evolving a measure, until Ctrl-C.

    Args:
        source: Texts to add to those of `project`, or candidate tables that replace its candidates.
        project: The directory that stores the texts, options, candidates, verdicts and runs.
        labels: Sheets whose labels are imported. The annotator's name is in the column
            `annotator`, or else it is the file's stem.
        settings: The fields of `Settings` for every run. `joint` and `lexical` default to true.
        remove: Texts to remove from `project`, as the paths that were added or as file names.
        overlap: The fraction of an annotator's proposals that others have judged. Defaults to
            the project's last value, or 0.25.
        port: The TCP port. Defaults to 8765, or to any free port if that is in use.
        ready: A callback that receives the URL once the server is listening.
        **options: See `CountKeywords`. They update the stored options. `n` defaults to every
            length, and `min_freq` grows with the corpus. `jobs` also applies to the runs, for
            which it defaults to 1.
    """
    for module in ("flask", "duckdb"):
        import_extra(module, "workbench", "the workbench")

    # Defined here because the base class is an optional dependency.
    class SilentRequestHandler(WSGIRequestHandler):
        def log_request(self, *_: object, **__: object) -> None:
            """Log nothing, so that the URL stays visible in the terminal."""

    with (
        _bind_socket(port) as listener,
        open_project(
            source,
            project=project,
            labels=labels,
            settings=settings,
            remove=remove,
            overlap=overlap,
            **options,
        ) as workbench,
    ):
        workbench.fill_caches()
        app = create_app(workbench)
        server = make_server(
            HOST, 0, app, threaded=True, request_handler=SilentRequestHandler, fd=listener.fileno()
        )
        ready(f"http://{HOST}:{listener.getsockname()[1]}/")
        server.serve_forever()


def _bind_socket(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OSError:
        if port is None:
            return socket.create_server((HOST, 0))
        raise GpmeasuresError(f"port {port} is in use or not permitted; change `port`") from None
