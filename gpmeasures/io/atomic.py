"""Safe file writing: atomic replacement, exclusive locks, and cleanup on termination."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

lazy import filelock

from gpmeasures.errors import GpmeasuresError

PARTIAL_PREFIX = ".partial-"
LOCK_NAME = ".gpmeasures.lock"

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_temporary_paths: list[Path] = []


def check_directory_empty(directory: Path) -> None:
    """Raise unless `directory` is absent, or contains only locks and partial files."""
    _check_not_file(directory)
    if any(not path.name.startswith((PARTIAL_PREFIX, LOCK_NAME)) for path in directory.glob("*")):
        raise GpmeasuresError(f"{directory} holds other files; use a new or empty directory")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which atomically replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"{PARTIAL_PREFIX}{os.getpid()}-{path.name}")
    try:
        with remove_on_termination(temporary_path):
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Write `text` atomically as UTF-8, without newline translation."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        file.writelines([text] if isinstance(text, str) else text)


def lock_file(path: Path) -> AbstractContextManager[None]:
    """Hold the lock of the output file `path`. A thread may acquire its own lock again."""
    return _acquire_lock(path, path.with_name(f".{path.name}{LOCK_NAME}"))


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold the lock of a run, sweep or project. A new directory that stays empty is removed."""
    _check_not_file(directory)
    is_new = not directory.exists()
    try:
        with _acquire_lock(directory, directory / LOCK_NAME):
            yield
    finally:
        if is_new:
            with suppress(OSError):
                directory.rmdir()


@contextmanager
def remove_on_termination(path: Path) -> Iterator[None]:
    """Remove `path` if SIGTERM or SIGHUP arrives in the block, unless the caller handles them."""
    _temporary_paths.append(path)
    _replace_handlers(signal.SIG_DFL, _handle_termination)
    try:
        yield
    finally:
        _temporary_paths.remove(path)
        if not _temporary_paths:
            _replace_handlers(_handle_termination, signal.SIG_DFL)


def _check_not_file(directory: Path) -> None:
    if directory.is_file():
        raise GpmeasuresError(f"{directory} is a file, but a directory is needed")


@contextmanager
def _acquire_lock(target: Path, lock_path: Path) -> Iterator[None]:
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(lock_path.resolve(), blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise GpmeasuresError(
            f"{target} is in use by another gpmeasures command; wait for it, or use another name"
        ) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # Safe while the lock is held: filelock rejects a lock on an unlinked file.
            with suppress(OSError):
                lock_path.unlink()
        lock.release()


def _replace_handlers(current: object, replacement: signal._HANDLER) -> None:
    if threading.current_thread() is threading.main_thread():
        for signal_number in _SIGNALS:
            if signal.getsignal(signal_number) is current:
                signal.signal(signal_number, replacement)


def _handle_termination(signal_number: int, _frame: object) -> None:
    for path in _temporary_paths:
        with suppress(OSError):
            if path.is_dir():
                # After the rename, threads that still run cannot add files to it.
                shutil.rmtree(path.rename(path.with_name(f"{path.name}-removed")))
            else:
                path.unlink()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
