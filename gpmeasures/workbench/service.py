"""The queries and commands of the workbench, independent of HTTP."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.dataset.schema import TERMINALS
from gpmeasures.errors import GpmeasuresError, check_choice
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.settings import Settings
from gpmeasures.io.provenance import get_counting_options
from gpmeasures.report.descriptions import collect_descriptions
from gpmeasures.workbench import pages
from gpmeasures.workbench.active_learning import select_proposals
from gpmeasures.workbench.agreement_view import describe_agreement
from gpmeasures.workbench.annotations import (
    CLEAR,
    LABELS,
    MAX_TEXT_LENGTH,
    VERDICTS,
    Annotations,
    validate_text,
)
from gpmeasures.workbench.candidates import CandidateList
from gpmeasures.workbench.counting import read_count_record
from gpmeasures.workbench.database import RESOLUTION, SURFACE, VERDICT, Edit, Project
from gpmeasures.workbench.evidence import EvidenceReader
from gpmeasures.workbench.exports import build_glossary, build_label_sheet
from gpmeasures.workbench.holdout import Holdout
from gpmeasures.workbench.pages import PAGE_SIZE, PageQuery
from gpmeasures.workbench.run_views import compare_runs
from gpmeasures.workbench.runs import RunManager
from gpmeasures.workbench.terms import Term
from gpmeasures.workbench.training import TrainingData

#: The number of runs on the same test rows at which the page warns of selection bias.
MAX_TEST_SET_USES = 5
DEFAULT_OVERLAP = 0.25
#: A measure of this prefix and an ID denotes a run. No formula starts with it.
RUN_PREFIX = "#"


class Workbench:
    """An open project with its candidates. `settings` has the fields of `Settings` for runs."""

    def __init__(
        self, project: Project, candidates: CandidateList, jobs: int, settings: Mapping[str, Any]
    ) -> None:
        self.project = project
        self.candidates = candidates
        self.runs = RunManager(project, candidates, jobs)
        self.evidence = EvidenceReader(project.directory, candidates)
        self.settings = dict(settings)
        self._count = read_count_record(project)
        self._holdout = Holdout(project, candidates, self._count.id)

    def read_annotations(self) -> Annotations:
        return Annotations(self.project.read_edits().values(), self.candidates.find_ngram)

    def describe_project(self) -> dict[str, Any]:
        """Return the name and the texts of the project, and the choices of the filters."""
        candidates = self.candidates
        return {
            "name": self.project.directory.resolve().name,
            "count_id": self._count.id,
            "texts": sorted(self._count.texts),
            "language": (get_counting_options(candidates.rows) or {}).get("language"),
            "lengths": Counter(candidates.row_lengths.tolist()),
            "measures": sorted(candidates.measure_names, key=lambda name: ":" in name),
            "run_ids": sorted(record.id for record in self.project.list_runs()),
            "default_measure": candidates.default_measure,
            "descriptions": collect_descriptions(candidates.measure_names),
            "terminal_descriptions": collect_descriptions(
                [name for name in candidates.rows.columns if name in TERMINALS],
                candidates.lengths[-1],
            ),
            "tag_patterns": candidates.tag_patterns,
        }

    def get_page(self, query: PageQuery) -> dict[str, Any]:
        """Return a page of rows. Other annotators' verdicts are hidden, to avoid anchoring."""
        check_choice("view", query.view, pages.VIEWS)
        candidates, annotations = self.candidates, self.read_annotations()
        scores, order = candidates.get_ranking(self._resolve_measure(query.measure))
        is_match = pages.match_filters(candidates, annotations, query)
        order = order[is_match[order]]
        if query.search.strip():
            order = pages.sort_exact_matches_first(candidates, order, query.search)
        elif query.view == "proposed":
            order = self._propose_rows(annotations, query.annotator, is_match)
        dropped_ngrams = pages.list_dropped_ngrams(candidates, annotations, query)
        total = len(order) + len(dropped_ngrams)
        offset = max(0, min(query.offset, total - 1))
        ngrams = [candidates.ngrams[index] for index in order[offset : offset + PAGE_SIZE]]
        ngrams += dropped_ngrams[max(0, offset - len(order)) :][: PAGE_SIZE - len(ngrams)]
        verdicts = annotations.get_own_verdicts(query.annotator)
        rows = [
            pages.serialize_row(ngram, candidates, annotations, scores)
            | {"verdict": verdicts.get(ngram)}
            for ngram in query.ngrams or ngrams
            if ngram in candidates.row_indexes or ngram in annotations.terms
        ]
        return {"rows": rows, "offset": offset, "total": total, "page_size": PAGE_SIZE}

    def explain_score(self, ngram: str, measure: str = "") -> dict[str, Any]:
        if ngram not in self.candidates.row_indexes:
            raise GpmeasuresError("this term is no longer a candidate, so it has no score")
        row_index = self.candidates.row_indexes[ngram]
        return self.evidence.explain_score(row_index, self._resolve_measure(measure))

    def get_totals(self, annotator: str = "") -> dict[str, Any]:
        """Return the counts of the annotator's own verdicts, which reveal nobody else's."""
        annotations = self.read_annotations()
        name = annotations.get_display_name(annotator)
        return {
            "annotator": name,
            "verdict_counts": Counter(annotations.get_own_verdicts(name).values()),
            "has_other_annotators": bool(annotations.verdict_edits.keys() - {name}),
            "dropped_count": sum(
                ngram not in self.candidates.row_indexes for ngram in annotations.verdicts
            ),
        }

    def get_readiness(self) -> dict[str, Any]:
        """Return the settings and test rows of the next run, and the verdicts that it lacks."""
        data = self._get_training_data()
        draw_id = self._holdout.draw.id
        use_count = sum(record.draw_id == draw_id for record in self.project.list_runs())
        test_set = self._holdout.select_test_rows(self.read_annotations())
        return {
            "joint": data.settings.joint,
            "lexical": data.settings.lexical,
            "missing": data.describe_shortfall(),
            "test_row_count": len(test_set.chances),
            "unverified_test_row_count": test_set.unverified_count,
            "test_set_use_count": use_count,
            "is_test_set_overused": use_count >= MAX_TEST_SET_USES,
        }

    def get_progress(self) -> dict[str, Any]:
        thread, latest_thread = self.runs.active_thread, self.runs.thread
        return {
            "active_run": thread and thread.get_progress(),
            "run_id": latest_thread and latest_thread.run_id,
            "error": latest_thread.error_message if latest_thread else "",
        }

    def list_runs(self) -> dict[str, Any]:
        """Return all runs, newest first, with their metrics on the same test rows."""
        entries: dict[int, dict[str, Any]] = {}
        runs = {}
        for record in self.project.list_runs():
            entry = entries[record.id] = {"id": record.id, "state": record.state}
            try:
                runs[record.id] = self.runs.get_run(record.id)
            except GpmeasuresError as error:
                entry["note"] = str(error)
            entry["has_formula"] = record.id in runs
        comparison = compare_runs(runs, self._get_training_data().test_rows, self.candidates)
        for run_id, result in comparison.pop("results").items():
            entries[run_id] |= result
        return comparison | {"runs": list(entries.values())}

    def get_agreement(self) -> dict[str, Any]:
        """Return the agreement statistics, and the disputed terms with the ties first."""
        annotations = self.read_annotations()
        disputes = [
            {
                "ngram": ngram,
                "surface": annotations.surfaces.get(ngram, annotations.terms[ngram].surface),
                "verdicts": annotations.verdicts[ngram],
                "label": annotations.labels.get(ngram),
                "resolution": annotations.resolutions.get(ngram),
            }
            for ngram in sorted(annotations.disputed_ngrams, key=annotations.labels.__contains__)
        ]
        return describe_agreement(annotations) | {"disputes": disputes}

    def add_verdict(self, ngram: str, annotator: str, verdict: str) -> None:
        check_choice("verdict", verdict, VERDICTS)
        self._add_edit(VERDICT, ngram, annotator, verdict)

    def resolve_dispute(self, ngram: str, annotator: str, verdict: str) -> None:
        check_choice("verdict", verdict, (*LABELS, CLEAR))
        self._add_edit(RESOLUTION, ngram, annotator, verdict)

    def set_surface(self, ngram: str, annotator: str, surface: str) -> dict[str, str]:
        """Store a corrected surface form. An empty `surface` restores the form from the corpus."""
        surface = validate_text(surface, "a written form", allow_empty=True)
        term = self._add_edit(SURFACE, ngram, annotator, surface)
        return {"surface": surface or term.surface}

    def undo_edit(self, annotator: str) -> dict[str, str]:
        """Undo the annotator's last edit that was not imported, and return its kind and n-gram."""
        key = validate_text(annotator, "your name").casefold()
        with self.project.open_transaction():
            for edit_id, edit in reversed(self.project.read_edits().items()):
                if edit.annotator.casefold() == key and not edit.is_imported:
                    self.project.undo_edit(edit_id)
                    ngram = self.candidates.find_ngram(edit.term)
                    return {"kind": edit.kind, "ngram": ngram, "surface": edit.term.surface}
        raise GpmeasuresError("there is nothing to undo")

    def reset_test_rows(self) -> None:
        self.project.add_draw()
        self._holdout = Holdout(self.project, self.candidates, self._count.id)

    def set_run_options(self, joint: bool, lexical: bool) -> None:
        options = {"joint": joint, "lexical": lexical}
        self.project.set_property("run_options", options)
        self.settings |= options

    def start_run(self) -> None:
        data = self._get_training_data()
        data.check_trainable()
        self.runs.start_run(data.create_run)

    def export_labels(self, annotator: str = "") -> pd.DataFrame:
        return build_label_sheet(self.candidates, self.read_annotations(), annotator)

    def export_glossary(self) -> pd.DataFrame:
        return build_glossary(self.candidates, self.read_annotations())

    def fill_caches(self) -> None:
        """Compute what the first requests would otherwise wait for."""
        self.get_page(PageQuery(search="a"))
        self.runs.get_proposal_order()
        with suppress(GpmeasuresError):
            self.explain_score(self.candidates.ngrams[0])

    def _add_edit(self, kind: str, ngram: str, annotator: str, value: str) -> Term:
        annotator = validate_text(annotator, "your name")
        if (row_index := self.candidates.row_indexes.get(ngram)) is not None:
            term = self.candidates.get_term(row_index)
        elif ngram in (known_terms := self.read_annotations().terms):
            term = known_terms[ngram]
        else:
            raise GpmeasuresError(f"{ngram[:MAX_TEXT_LENGTH]} is not a candidate; reload the page")
        self.project.add_edits([Edit(kind, annotator, value, term)])
        return term

    def _resolve_measure(self, measure: str) -> str | Run:
        if measure.startswith(RUN_PREFIX) and measure[1:].isdecimal():
            return self.runs.get_run(int(measure[1:]))
        return measure or self.candidates.default_measure

    def _propose_rows(
        self, annotations: Annotations, annotator: str, is_match: BoolArray
    ) -> IntArray:
        candidates = self.candidates
        own_verdicts = annotations.get_own_verdicts(annotator)
        is_open = is_match & ~candidates.match_ngrams(annotations.verdicts)
        is_shareable = is_match & ~is_open & ~candidates.match_ngrams(own_verdicts)
        orders = (self.runs.get_proposal_order(), self._holdout.order)
        priority_order, random_order = (order[is_open[order]] for order in orders)
        # The order is the same for all annotators, so that every pair of them shares rows.
        overlap_order = candidates.initial_order[is_shareable[candidates.initial_order]]
        overlap = self.project.get_property("overlap", DEFAULT_OVERLAP)
        proposals = select_proposals(
            priority_order, random_order, overlap_order, overlap, len(own_verdicts), PAGE_SIZE
        )
        return np.array(proposals, np.int64)

    def _get_training_data(self) -> TrainingData:
        annotations = self.read_annotations()
        # The preset paper has no fitted terminals.
        defaults = {"joint": True, "lexical": self.settings.get("preset") != "paper"}
        options = defaults | self.project.get_property("run_options", {}) | self.settings
        settings = Settings.from_preset(**options | {"objective": "f1"})
        chances = self._holdout.select_test_rows(annotations).chances
        return TrainingData.from_labels(self.candidates, annotations.labels, chances, settings)
