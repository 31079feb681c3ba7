"""Opening a project: locking, migrating and recounting it, and importing sheets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gpmeasures.corpus.options import check_option_names
from gpmeasures.dataset.labels import parse_inclusion_probabilities
from gpmeasures.errors import GpmeasuresError, check_range, format_truncated_list, warn
from gpmeasures.evolution.settings import Settings
from gpmeasures.io.annotations import AnnotationParser
from gpmeasures.io.atomic import lock_directory
from gpmeasures.io.outputs import check_not_input
from gpmeasures.io.table_reader import TableSources
from gpmeasures.parallel import resolve_job_count
from gpmeasures.pipelines.count import OPTION_NAMES, CountKeywords
from gpmeasures.workbench.annotations import NO, YES, validate_text
from gpmeasures.workbench.candidates import CandidateList
from gpmeasures.workbench.counting import read_candidates, update_candidates
from gpmeasures.workbench.database import CANDIDATES_FILE, DATABASE_FILE, VERDICT, Edit, Project
from gpmeasures.workbench.migration import migrate_project
from gpmeasures.workbench.service import Workbench
from gpmeasures.workbench.terms import list_terms, read_text_column


@contextmanager
def open_project(
    source: TableSources | None = None,
    *,
    project: str | PathLike[str],
    labels: Sequence[str | PathLike[str]] = (),
    settings: Mapping[str, Any] | None = None,
    remove: Sequence[str | PathLike[str]] = (),
    overlap: float | None = None,
    **options: Unpack[CountKeywords],
) -> Iterator[Workbench]:
    """Lock `project` and yield its workbench. The parameters are those of `serve_workbench`."""
    check_option_names(options, OPTION_NAMES)
    Settings.from_preset(**settings or {})
    if overlap is not None:
        check_range("overlap", overlap, 0.0, 1.0)
    jobs = resolve_job_count(options.get("jobs", 1))
    directory = Path(project)
    candidates_path = directory / CANDIDATES_FILE
    empty_error = GpmeasuresError(f"{directory} has no candidates yet; pass tables or a corpus")
    if source is None and not (directory / DATABASE_FILE).exists():
        raise empty_error
    check_not_input(candidates_path, [source, labels])
    parser = AnnotationParser(encoding=options.get("encoding") or "utf-8")
    sheets = {Path(path): _read_sheet(parser, Path(path)) for path in labels}
    with lock_directory(directory), closing(Project(directory)) as database:
        migrate_project(database)
        removed_texts = [remove] if isinstance(remove, str | PathLike) else remove
        update_candidates(database, source, removed_texts, options)
        if not candidates_path.exists():
            raise empty_error
        if overlap is not None:
            database.set_property("overlap", overlap)
        candidates = CandidateList(read_candidates(database))
        workbench = Workbench(database, candidates, jobs, settings or {})
        for path, sheet in sheets.items():
            _import_sheet(workbench, sheet, path)
        _warn_about_verdicts(workbench)
        try:
            yield workbench
        finally:
            workbench.runs.cancel_and_join_run()


def _read_sheet(parser: AnnotationParser, path: Path) -> pd.DataFrame:
    sheet = parser.read_sheet(path)
    if "label" not in sheet:
        raise GpmeasuresError(f"{path} has ratings, but the workbench requires yes/no labels")
    return sheet


def _import_sheet(workbench: Workbench, sheet: pd.DataFrame, path: Path) -> None:
    """Add the verdicts of `sheet`, except on the terms that its annotator has judged already."""
    names = read_text_column(sheet, "annotator").unique()
    name = names[0] if len(names) == 1 and names[0] else path.stem
    annotations, candidates = workbench.read_annotations(), workbench.candidates
    annotator = annotations.get_display_name(validate_text(name, f"the annotator of {path}"))
    edits, unknown_ngrams = {}, []
    chances = parse_inclusion_probabilities(sheet)
    for term, label, chance in zip(list_terms(sheet), sheet["label"], chances, strict=True):
        ngram = term.ngram
        if ngram not in candidates.row_indexes:
            ngram = candidates.find_ngram(term._replace(ngram=term.ngram.lower()))
        if ngram not in candidates.row_indexes:
            unknown_ngrams.append(term.ngram)
        elif ngram not in annotations.verdict_edits.get(annotator, ()):
            current_term = candidates.get_term(candidates.row_indexes[ngram])
            known_chance = None if np.isnan(chance) else float(chance)
            verdict = YES if label else NO
            edits[ngram] = Edit(VERDICT, annotator, verdict, current_term, True, known_chance)
    if len(unknown_ngrams) == len(sheet):
        raise GpmeasuresError(f"no judged row of {path} is a candidate; is it from other texts?")
    if unknown_ngrams:
        warn(f"judged in {path}, but not in the table: {format_truncated_list(unknown_ngrams)}")
    workbench.project.add_edits(edits.values())


def _warn_about_verdicts(workbench: Workbench) -> None:
    """Name the judged terms that a recount has dropped, or has merged despite their verdicts."""
    annotations, candidates = workbench.read_annotations(), workbench.candidates
    if missing_ngrams := annotations.verdicts.keys() - candidates.row_indexes.keys():
        names = format_truncated_list(sorted(missing_ngrams))
        warn(f"these n-grams are no longer candidates, but their verdicts are kept: {names}")
    if conflicts := annotations.find_merge_conflicts():
        names = format_truncated_list(conflicts)
        warn(f"terms with different verdicts have merged, and the latest verdict applies: {names}")
