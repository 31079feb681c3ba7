"""Reading the commands' tables, checking their output paths, and writing their results."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, cast

import click
lazy import pandas as pd

from gpmeasures.cli.flags import replace_parameter_names
from gpmeasures.tasks import OBJECTIVES
lazy from gpmeasures.io.outputs import check_judgements_kept, check_output
lazy from gpmeasures.io.provenance import get_counting_options
lazy from gpmeasures.io.table_reader import (
    TABLE_SUFFIXES,
    TableSource,
    ValidatedTable,
    read_table_with_line_numbers,
    select_label_column,
    split_sources,
)
lazy from gpmeasures.io.table_writer import check_table_suffix, iter_tsv_chunks, write_table
lazy from gpmeasures.io.tbx import get_language_tag, is_tbx_path
lazy from gpmeasures.pipelines.ranker import Ranker

PATH = click.Path(path_type=Path)
#: A separate instance, by which `guard_outputs` distinguishes output files from inputs.
OUTPUT_PATH = click.Path(path_type=Path)


def read_tables(
    paths: Sequence[Path], encoding: str, label_column: str = "label", objective: str | None = None
) -> list[TableSource] | None:
    """Read and validate the tables at `paths`. Return None if there are no paths."""
    tables = [read_table_with_line_numbers(path, encoding) for path in paths]
    if not tables:
        return None
    if label_column == "label":
        return [ValidatedTable(table) for table in tables]
    # The renamed column has not been validated as labels or ratings yet.
    target_column = OBJECTIVES[objective or "f1"].column
    return [select_label_column(table, label_column, target_column) for table in tables]


def guard_outputs(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--overwrite`, and check each parameter of the type OUTPUT_PATH before `command` runs."""

    @click.option("--overwrite", is_flag=True, help="Replace an output that contains judgements.")
    @wraps(command)
    def run_command(overwrite: bool, **values: Any) -> None:
        outputs = list(filter(None, _get_parameter_values(OUTPUT_PATH)))
        for index, path in enumerate(outputs):
            check_output_path(path)
            if path.resolve() in map(Path.resolve, outputs[:index]):
                raise click.ClickException(f"{path} is given for two outputs")
            # A table is checked when it is written, since it may contain the same judgements.
            if not overwrite and path.suffix.lower() not in TABLE_SUFFIXES:
                check_judgements_kept(path)
        command(**values)

    return run_command


def may_overwrite() -> bool:
    """Return whether the current command was given `--overwrite`."""
    return bool(click.get_current_context().params["overwrite"])


def check_output_path(path: Path) -> None:
    """Raise if `path` is an input of the current command, or a corpus file inside one."""
    measure = click.get_current_context().params.get("measure")
    check_output(path, [measure, _get_parameter_values(PATH)])


def check_table_option(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Reject an unsupported table format while parsing, before any computation."""
    if path:
        check_table_suffix(path)
    return path


def check_glossary_output(
    output: Path | None, sources: Sequence[Path], values: Mapping[str, Any]
) -> None:
    """Raise before a corpus is counted if extract, given `values`, could not write `output`."""
    if not output:
        return
    check_table_suffix(output, allow_tbx=True)
    if not is_tbx_path(output) or values["language"]:
        return
    if split_sources(sources, values["encoding"], values["text_column"])[1]:
        # A corpus inherits the language of the table that the measure was trained on.
        ranker = values["measure"] and Ranker.from_measure(
            values["measure"], fit=values["fit"] or None
        )
        training_rows = ranker.training_rows if ranker else None
        get_language_tag(None if training_rows is None else get_counting_options(training_rows))


def get_length_path(path: Path, length: int, lengths: Sequence[int]) -> Path:
    """Return the checked output path for one of `lengths`: tree-2.png if there are several."""
    path = path.with_stem(f"{path.stem}-{length}") if len(lengths) > 1 else path
    check_output_path(path)
    return path


def emit_table(table: pd.DataFrame, output: Path | None) -> None:
    """Write `table` to `output`, or print it if `output` is None."""
    if output:
        write_table(table, output, overwrite=may_overwrite())
    else:
        print_table([table])


def print_table(batches: Iterable[pd.DataFrame]) -> None:
    """Print `batches` as one TSV table."""
    for lines in iter_tsv_chunks(batches):
        click.echo(lines, nl=False)


def print_json(results: list[dict[str, Any]], **common_fields: Any) -> None:
    """Print one length's result as a JSON object, or several as a list under the key lengths."""
    document = results[0] if len(results) == 1 else {"lengths": results}
    click.echo(json.dumps(document | common_fields, ensure_ascii=False, indent=2))


def print_summary(summary: object) -> None:
    """Print a summary from the library to standard error, with its parameters as flags."""
    root = click.get_current_context().find_root()
    group = cast(click.Group, root.command)
    click.echo(replace_parameter_names(str(summary), group, root.invoked_subcommand), err=True)


def _get_parameter_values(parameter_type: click.ParamType[Any]) -> list[Any]:
    context = click.get_current_context()
    parameters = context.command.params
    return [context.params[item.name] for item in parameters if item.type is parameter_type]
