"""The labelled rows and the settings from which a project's next run is created."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.schema import compute_ngram_lengths, group_by_length
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evaluation.shortfall import LabelShortfall, count_missing_labels
from gpmeasures.evolution.held_out import create_run_with_test_rows
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.settings import Settings
from gpmeasures.workbench.candidates import CandidateList


@dataclass(frozen=True, eq=False)
class TrainingData:
    #: The labelled candidates. Only the test rows have a `chance`.
    rows: pd.DataFrame
    settings: Settings

    @classmethod
    def from_labels(
        cls,
        candidates: CandidateList,
        labels: Mapping[str, int],
        chances: Mapping[str, float],
        settings: Settings,
    ) -> TrainingData:
        rows = candidates.rows[candidates.match_ngrams(labels)]
        ngrams = rows["ngram"].tolist()
        rows = rows.assign(
            label=np.array([labels[ngram] for ngram in ngrams], np.int64),
            chance=np.array([chances.get(ngram, np.nan) for ngram in ngrams]),
        )
        return cls(rows, settings)

    @property
    def test_rows(self) -> pd.DataFrame:
        return self.rows[self.rows["chance"].notna()]

    def describe_shortfall(self) -> dict[str, Any]:
        """Return the missing verdicts; without `joint`, those of the most labelled length."""
        length, shortfall = max(
            self._count_missing_labels().items(),
            key=lambda item: (not item[1].training, self._count_rows(item[0])),
        )
        return {"length": length, **asdict(shortfall)}

    def check_trainable(self) -> None:
        shortfalls = self._count_missing_labels()
        if all(shortfall.training for shortfall in shortfalls.values()):
            missing = shortfalls[max(shortfalls, key=self._count_rows)].training
            raise GpmeasuresError(
                f"To start a run, mark {missing}. Terms with the same last word count once."
            )

    def create_run(self) -> Run:
        """Return a new run. Without `joint`, it omits the lengths that have too few labels."""
        rows = self.rows
        if not self.settings.joint:
            lengths = [n for n, item in self._count_missing_labels().items() if not item.training]
            rows = rows[np.isin(compute_ngram_lengths(rows), lengths)]
        return create_run_with_test_rows(rows, rows["chance"].notna(), self.settings)

    def _count_rows(self, length: int) -> int:
        return int((compute_ngram_lengths(self.rows) == length).sum())

    def _count_missing_labels(self) -> dict[int, LabelShortfall]:
        tables = {} if self.settings.joint else group_by_length(self.rows)
        return {
            length: count_missing_labels(rows, rows["chance"].notna(), self.settings)
            for length, rows in (tables or {ALL_LENGTHS: self.rows}).items()
        }
