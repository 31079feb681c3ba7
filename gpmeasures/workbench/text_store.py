"""The project's copies of its texts. They are addressed by content, so none is ever modified."""

import hashlib
import shutil
import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from gpmeasures.errors import GpmeasuresError, format_truncated_list
from gpmeasures.io.atomic import write_atomically
from gpmeasures.io.text import STANDARD_INPUT, prefix_errors_with_path

TEXTS_DIRECTORY = "stored-texts"
_DIGEST_LENGTH = 16

#: The relative path of each copy, DIGEST/NAME, by the absolute path of its source.
type Texts = dict[str, str]


class TextStore:
    def __init__(self, project_directory: Path) -> None:
        self.directory = project_directory / TEXTS_DIRECTORY

    def add_files(self, texts: Mapping[str, str], files: Iterable[Path]) -> Texts:
        """Copy `files`, and return `texts` with them. A known source or content is replaced."""
        added: Texts = {}
        for path in files:
            copy = self._copy_file(path)
            # The path of a pipe does not identify its content.
            added[str(path.resolve() if path.is_file() else self.directory.resolve() / copy)] = copy
        digests = set(map(_get_digest, added.values()))
        return {
            key: copy for key, copy in texts.items() if _get_digest(copy) not in digests
        } | added

    def list_copies(self, texts: Mapping[str, str]) -> list[Path]:
        """Return one file for each distinct content, in the order of the sources' paths."""
        copies = {_get_digest(texts[source]): texts[source] for source in sorted(texts)}
        return [self.directory / copy for copy in copies.values()]

    def delete_unused(self, texts: Mapping[str, str]) -> None:
        used_paths = {self.directory / copy for copy in texts.values()}
        for directory in list(self.directory.glob("[0-9a-f]" * _DIGEST_LENGTH)):
            for path in set(directory.iterdir()) - used_paths:
                path.unlink()
            if not any(directory.iterdir()):
                directory.rmdir()

    def _copy_file(self, path: Path) -> str:
        incoming = self.directory / "incoming"
        with write_atomically(incoming) as temporary_path, temporary_path.open("wb") as target:
            with prefix_errors_with_path(path):
                source = sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb")
            with source:
                shutil.copyfileobj(source, target)
        with incoming.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
        name = "standard-input" if path == STANDARD_INPUT else path.name
        (self.directory / digest).mkdir(exist_ok=True)
        incoming.replace(self.directory / digest / name)
        return f"{digest}/{name}"


def remove_texts(texts: Mapping[str, str], names: Iterable[str | PathLike[str]]) -> Texts:
    """Return `texts` without `names`: paths of source files or directories, or bare file names."""
    removed: set[str] = set()
    for name in map(Path, names):
        sources = [source for source in texts if Path(source).is_relative_to(name.resolve())]
        if not sources:
            sources = [source for source in texts if Path(source).name == str(name)]
            if len(sources) > 1:
                choices = format_truncated_list(sources)
                raise GpmeasuresError(f"{name} in `remove` is ambiguous; pass one of {choices}")
        if not sources:
            choices = format_truncated_list(texts) or "none"
            raise GpmeasuresError(f"{name} in `remove` is no text of the project; it has {choices}")
        removed.update(sources)
    return {source: copy for source, copy in texts.items() if source not in removed}


def _get_digest(copy: str) -> str:
    return copy[:_DIGEST_LENGTH]
