"""The Flask application: the page and its HTTP API, for same-origin requests on localhost only."""

import io
import re
import sqlite3
import tempfile
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

lazy from flask import Flask, Response, abort, jsonify, request, send_file

from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.table_writer import write_table
from gpmeasures.workbench.pages import PageQuery
from gpmeasures.workbench.service import Workbench
lazy from gpmeasures.report.html import write_report

HOST = "127.0.0.1"
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
#: A report has inline styles and no scripts.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def create_app(workbench: Workbench) -> Flask:
    """Return the application that serves the page and the HTTP API of `workbench`."""
    app = Flask(__name__)
    # TRUSTED_HOSTS prevents DNS rebinding.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=2**16)
    app.before_request(_reject_cross_origin_request)
    app.after_request(_add_security_headers)
    app.register_error_handler(GpmeasuresError, lambda error: (jsonify(error=str(error)), 400))
    for error_class in (sqlite3.Error, OSError):
        app.register_error_handler(error_class, lambda error: (jsonify(error=str(error)), 500))
    queries: dict[str, Callable[..., object]] = {
        "project": workbench.describe_project,
        "concordance": workbench.evidence.get_concordance,
        "explanation": workbench.explain_score,
        "totals": workbench.get_totals,
        "readiness": workbench.get_readiness,
        "progress": workbench.get_progress,
        "runs": workbench.list_runs,
        "run": workbench.runs.describe_run,
        "agreement": workbench.get_agreement,
    }
    commands: dict[str, Callable[..., object]] = {
        "verdict": workbench.add_verdict,
        "resolution": workbench.resolve_dispute,
        "surface": workbench.set_surface,
        "undo": workbench.undo_edit,
        "draw": workbench.reset_test_rows,
        "run-options": workbench.set_run_options,
        "evolve": workbench.start_run,
        "stop": workbench.runs.stop_run,
        "resume": workbench.runs.resume_run,
        "formula": workbench.runs.select_formula,
    }

    @app.get("/")
    def get_index() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/rows")
    def get_rows() -> Response:
        return jsonify(workbench.get_page(PageQuery(**_read_query_arguments(PageQuery))))

    @app.get("/api/<name>")
    def get_query(name: str) -> Response:
        function = queries.get(name) or abort(404)
        return jsonify(function(**_read_query_arguments(function)))

    @app.post("/api/<name>")
    def post_command(name: str) -> Response:
        function = commands.get(name) or abort(404)
        return jsonify(function(**_read_json_arguments(function)) or {})

    @app.get("/export/<any(labels, glossary):name>.<any(xlsx, tsv, csv, tbx):suffix>")
    def get_export(name: str, suffix: str) -> Response:
        annotator = workbench.read_annotations().get_display_name(request.args.get("annotator", ""))
        if name == "glossary":
            table, stem = workbench.export_glossary(), name
        else:
            table = workbench.export_labels(annotator)
            stem = "-".join([name, *re.findall(r"\w+", annotator)])
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, f"{name}.{suffix}")
            write_table(table, path)
            content = io.BytesIO(path.read_bytes())
        return send_file(content, as_attachment=True, download_name=f"{stem}.{suffix}")

    @app.get("/report/<int:run_id>")
    def get_report(run_id: int) -> str:
        run = workbench.runs.get_run(run_id)
        default_run = workbench.runs.get_run(run_id, with_selection=False)
        sizes = {
            length: outcome.chosen().size
            for length, outcome in run.outcomes.items()
            if outcome.chosen() != default_run.outcomes[length].chosen()
        }
        return write_report(workbench.project.get_run_directory(run_id), size=sizes or None)

    return app


def _reject_cross_origin_request() -> None:
    """Abort a request from another site, unless it is a navigation to the index page."""
    if request.headers.get("Origin") not in (None, f"http://{request.host}"):
        abort(403)
    is_navigation = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    fetch_site = request.headers.get("Sec-Fetch-Site", "none")
    if fetch_site not in ("none", "same-origin") and not is_navigation:
        abort(403)


def _add_security_headers(response: Response) -> Response:
    policy = _REPORT_POLICY if request.endpoint == "get_report" else _PAGE_POLICY
    response.headers["Content-Security-Policy"] = f"{policy}; frame-ancestors 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response


def _read_query_arguments(function: Callable[..., object]) -> dict[str, Any]:
    """Return the arguments of `function` from the query string. A tuple is a repeated key."""
    arguments: dict[str, Any] = {}
    for name, parameter in signature(function).parameters.items():
        if parameter.annotation not in (int, str):
            arguments[name] = tuple(request.args.getlist(name))
        elif (value := request.args.get(name, type=parameter.annotation)) is not None:
            arguments[name] = value
        elif parameter.default is parameter.empty:
            raise _make_field_error(name, parameter.annotation)
    return arguments


def _read_json_arguments(function: Callable[..., object]) -> dict[str, Any]:
    # get_json requires the JSON content type, which a cross-site form cannot send.
    body = request.get_json()
    parameters = signature(function).parameters
    for name, parameter in parameters.items():
        if not isinstance(body, dict) or type(body.get(name)) is not parameter.annotation:
            raise _make_field_error(name, parameter.annotation)
    return {name: body[name] for name in parameters}


def _make_field_error(name: str, field_type: type) -> GpmeasuresError:
    return GpmeasuresError(f"the request needs a field {name} of type {field_type.__name__}")
