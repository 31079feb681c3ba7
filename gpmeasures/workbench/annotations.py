"""The current verdicts, labels and corrected forms, derived from a project's log of edits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from gpmeasures.corpus.vocabulary import normalize_text
from gpmeasures.errors import GpmeasuresError
from gpmeasures.workbench.database import RESOLUTION, SURFACE, VERDICT, Edit
from gpmeasures.workbench.terms import Term

#: `unsure` marks a row as reviewed without labelling it; `clear` retracts the previous verdict.
YES, NO, UNSURE, CLEAR = VERDICTS = ("yes", "no", "unsure", "clear")
LABELS = {YES: 1, NO: 0}
MAX_TEXT_LENGTH = 200


def validate_text(text: str, description: str, allow_empty: bool = False) -> str:
    """Return `text` normalized, or raise an error that refers to it by `description`."""
    text = normalize_text(text)
    if not (text or allow_empty) or len(text) > MAX_TEXT_LENGTH or not text.isprintable():
        raise GpmeasuresError(f"{description} needs 1 to {MAX_TEXT_LENGTH} printable characters")
    return text


class Annotations:
    """A snapshot keyed by current n-grams. If terms have merged, the latest edit applies."""

    def __init__(self, edits: Iterable[Edit], find_ngram: Callable[[Term], str]) -> None:
        #: The latest edited term of each n-gram, which describes one that is no candidate.
        self.terms: dict[str, Term] = {}
        #: Each annotator's latest verdict edit, including `clear`, by annotator and n-gram.
        self.verdict_edits: dict[str, dict[str, Edit]] = defaultdict(dict)
        self._names: dict[str, str] = {}
        self._merged_verdicts: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        values: dict[str, dict[str, str]] = {SURFACE: {}, RESOLUTION: {}}
        for edit in edits:
            ngram = find_ngram(edit.term)
            self.terms[ngram] = edit.term
            name = self._names.setdefault(edit.annotator.casefold(), edit.annotator)
            if edit.kind == VERDICT:
                self.verdict_edits[name][ngram] = edit
                by_old_ngram = self._merged_verdicts[name, ngram]
                if edit.term.ngram in by_old_ngram:
                    by_old_ngram.clear()
                by_old_ngram[edit.term.ngram] = edit.value
            else:
                values[edit.kind][ngram] = edit.value
        self.surfaces = {ngram: text for ngram, text in values[SURFACE].items() if text}
        self._resolutions = values[RESOLUTION]

    @cached_property
    def verdicts(self) -> dict[str, dict[str, str]]:
        """The verdicts by n-gram and annotator."""
        verdicts: dict[str, dict[str, str]] = {}
        for annotator, edits in self.verdict_edits.items():
            for ngram, edit in edits.items():
                if edit.value != CLEAR:
                    verdicts.setdefault(ngram, {})[annotator] = edit.value
        return verdicts

    @cached_property
    def disputed_ngrams(self) -> list[str]:
        """The n-grams that have both a yes and a no."""
        return [ngram for ngram, votes in self.verdicts.items() if {YES, NO} <= {*votes.values()}]

    @cached_property
    def resolutions(self) -> dict[str, str]:
        """The resolved verdicts of the n-grams that are still disputed."""
        return {
            ngram: verdict
            for ngram in self.disputed_ngrams
            if (verdict := self._resolutions.get(ngram, CLEAR)) in LABELS
        }

    @cached_property
    def labels(self) -> dict[str, int]:
        """The resolved or else the majority label of each n-gram. Ties have none."""
        labels = {}
        for ngram, votes in self.verdicts.items():
            counts = Counter(votes.values())
            if counts[YES] != counts[NO]:
                labels[ngram] = int(counts[YES] > counts[NO])
        return labels | {ngram: LABELS[verdict] for ngram, verdict in self.resolutions.items()}

    def find_merge_conflicts(self) -> list[str]:
        """Return the n-grams that unite terms which one annotator has judged yes and no."""
        return [
            ngram
            for (_, ngram), verdicts in self._merged_verdicts.items()
            if {YES, NO} <= {*verdicts.values()}
        ]

    def get_display_name(self, annotator: str) -> str:
        """Return the first spelling of `annotator` in the project, since case is ignored."""
        name = normalize_text(annotator)
        return self._names.get(name.casefold(), name)

    def get_own_verdicts(self, annotator: str) -> dict[str, str]:
        edits = self.verdict_edits.get(self.get_display_name(annotator), {})
        return {ngram: edit.value for ngram, edit in edits.items() if edit.value != CLEAR}
