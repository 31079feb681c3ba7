"""Compare values with the files in `expected/`. UPDATE_SNAPSHOTS=1 rewrites those files first."""

import csv
import io
import json
import math
import os
from contextlib import suppress
from pathlib import Path

EXPECTED_DIRECTORY = Path(__file__).parent / "expected"
SIGNIFICANT_DIGITS = 7
RELATIVE_TOLERANCE = 1e-5
ABSOLUTE_TOLERANCE = 1e-6
MAX_LINE_LENGTH = 320
MISSING = "<missing>"


def find_differences(actual, expected, tolerance, path="$"):
    """Yield a message for each differing value. Types must match; key order is ignored."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key in expected | actual:
            yield from find_differences(
                actual.get(key, MISSING), expected.get(key, MISSING), tolerance, f"{path}.{key}"
            )
    elif isinstance(actual, list) and isinstance(expected, list):
        yield from find_differences(
            dict(enumerate(actual)), dict(enumerate(expected)), tolerance, path
        )
    elif not is_equal(actual, expected, tolerance):
        yield f"{path}: expected {expected!r}, actual {actual!r}"


def is_equal(actual, expected, tolerance):
    if isinstance(actual, float) and isinstance(expected, float):
        return (math.isnan(actual) and math.isnan(expected)) or math.isclose(
            actual, expected, rel_tol=RELATIVE_TOLERANCE, abs_tol=tolerance
        )
    return type(actual) is type(expected) and actual == expected


def assert_equal(actual, expected, name, tolerance=ABSOLUTE_TOLERANCE):
    __tracebackhide__ = True
    if differences := list(find_differences(actual, expected, tolerance)):
        raise AssertionError(f"{name} differs at {differences[0]} (1 of {len(differences)})")


def round_floats(value):
    if isinstance(value, dict):
        return {key: round_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [round_floats(item) for item in value]
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value


def format_json(value, indent=""):
    """Keep a short container on one line, so that files are small and diffs are readable."""
    text, inner_indent = json.dumps(value, ensure_ascii=False), indent + " "
    if len(text) <= MAX_LINE_LENGTH or not isinstance(value, dict | list):
        return text
    if isinstance(value, dict):
        lines = [f"{json.dumps(key)}: {format_json(value[key], inner_indent)}" for key in value]
    else:
        lines = [format_json(item, inner_indent) for item in value]
    body = ",\n".join(inner_indent + line for line in lines)
    return f"{text[0]}\n{body}\n{indent}{text[-1]}"


def parse_cell(cell):
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(cell)
    return cell


def parse_tsv(text):
    header, *rows = csv.reader(io.StringIO(text), delimiter="\t")
    records = [dict(zip(header, map(parse_cell, row), strict=True)) for row in rows]
    return {"columns": header, "rows": records}


def format_tsv(table):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, table["columns"], delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(table["rows"])
    return buffer.getvalue().removesuffix("\n")


def assert_snapshot(actual, file_name, format_value, parse_text, tolerance=ABSOLUTE_TOLERANCE):
    __tracebackhide__ = True
    path = EXPECTED_DIRECTORY / file_name
    if os.environ.get("UPDATE_SNAPSHOTS") == "1":
        path.parent.mkdir(exist_ok=True)
        path.write_text(format_value(round_floats(actual)) + "\n", "utf-8", newline="\n")
    assert_equal(actual, parse_text(path.read_text("utf-8")), file_name, tolerance)


def assert_json_snapshot(value, name):
    __tracebackhide__ = True
    assert_snapshot(json.loads(json.dumps(value)), f"{name}.json", format_json, json.loads)


def assert_tsv_snapshot(text, name, tolerance=ABSOLUTE_TOLERANCE):
    __tracebackhide__ = True
    assert_snapshot(parse_tsv(text), f"{name}.tsv", format_tsv, parse_tsv, tolerance)


def parse_json_output(result):
    """Parse a command's stdout, with each timing replaced by the name of its type."""

    def mask_timing(record):
        if "seconds" in record:
            record["seconds"] = type(record["seconds"]).__name__
        return record

    return json.loads(result.stdout, object_hook=mask_timing)
