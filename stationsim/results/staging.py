"""Replacing a folder's results so that nobody's own files and no earlier results are lost by accident."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import SoftFileLock

from stationsim.inputs.errors import InputError
from stationsim.results.folder import (
    CRITERIA_FILE,
    PLAN_FILE,
    REPLAY_FILE,
    REPORT_FILE,
    SCORECARD_FILE,
    STUDY_FILES,
    SUMMARY_FILE,
    TRAJECTORIES_FILE,
    VERDICT_FILE,
    load_json,
    read_stored,
    write_json,
)
from stationsim.results.tables import COLUMNS

MANIFEST_FILE = ".stationsim-files.json"
"""Lists the files in a folder that stationsim wrote: the only ones it will ever replace or remove."""

_RESULT_FILES = (
    SUMMARY_FILE,
    PLAN_FILE,
    TRAJECTORIES_FILE,
    CRITERIA_FILE,
    REPLAY_FILE,
    REPORT_FILE,
    VERDICT_FILE,
    *(f"{name}.csv" for name in COLUMNS),
)
_LOCK_FILE, _LOCK_WAIT_S = ".stationsim-lock", 60  # two runs that end at once must not mix their files
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(folder: str | Path, mark: str = SUMMARY_FILE, adding: bool = False) -> Iterator[Path]:
    """An empty directory whose files replace the earlier results in `folder` once the block ends without error.

    Raises InputError on entry if `folder` cannot be written, or if a file that stationsim did not write is in the way,
    or if it holds another command's results. `mark` is the file that tells this command's. With `adding`, the
    earlier files stay unless they are written again.
    """
    folder = Path(folder)
    with _refusing_os_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: is a file, and results need a folder")
        earlier = {name for name in _read_manifest(folder) if (folder / name).exists()}
        if other := earlier & set(map(Path, (SUMMARY_FILE, SCORECARD_FILE, *STUDY_FILES.values()))) - {Path(mark)}:
            raise InputError(f"{folder}: holds another command's results, such as {other.pop()}. Choose another folder")
        places = [folder, *folder.glob("seed-*")]
        names = {(place / name).relative_to(folder) for place in places for name in _RESULT_FILES}
        _refuse_foreign(folder, {Path(REPORT_FILE)} if adding else names)
        new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the folder, so that moving into place is a rename on one file system.
        staging = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder))
    try:
        yield staging
    except BaseException as error:
        shutil.rmtree(staging, ignore_errors=True)
        _remove_if_empty(new_folders)
        if isinstance(error, OSError) and error.errno in _OUT_OF_SPACE:
            raise InputError(f"{folder}: there is no room for the results. Earlier ones are untouched") from error
        raise
    try:
        with _refusing_os_errors(folder), SoftFileLock(folder / _LOCK_FILE, _LOCK_WAIT_S):
            _move_into_place(staging, folder, adding)
    except InputError as error:
        raise InputError(f"{error}. This run's results are kept in {staging}") from error
    shutil.rmtree(staging)


def is_own(folder: str | Path, name: str) -> bool:
    """Whether this folder's own list has the file. That of a seed's folder is in the folder above."""
    return Path(name) in _read_manifest(Path(folder))


def _move_into_place(staging: Path, folder: Path, adding: bool) -> None:
    new = {path.relative_to(staging) for path in staging.rglob("*") if path.is_file()}
    _refuse_foreign(folder, new)
    old = _read_manifest(folder)
    # Claim both sets first, so that the next run can clear up after an interruption at any later point.
    _write_manifest(old | new, staging, folder)
    kept = old - new if adding else set()
    for name in sorted(set() if adding else old, key=_landing_order, reverse=True):
        (folder / name).unlink(missing_ok=True)
    _remove_if_empty(sorted({folder / up for name in old - new for up in name.parents if up.parts}, reverse=True))
    for name in sorted(new, key=_landing_order):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    _write_manifest(new | kept, staging, folder)


def _landing_order(name: Path) -> tuple[bool, int]:
    """Summaries come after what they vouch for, and the topmost last of all."""
    return name.name == SUMMARY_FILE, -len(name.parts)


def _refuse_foreign(folder: Path, names: set[Path]) -> None:
    blocking = [name for name in names - _read_manifest(folder) if os.path.lexists(folder / name)]
    blocking += [name.parent for name in names if (folder / name.parent).is_file()]
    if blocking:
        raise InputError(
            f"{folder / min(blocking)}: is in the way of the results, and stationsim did not write it there; "
            "move it, or choose another folder"
        )


def _read_manifest(folder: Path) -> set[Path]:
    if not (folder / MANIFEST_FILE).exists():
        return set()
    names = read_stored(folder / MANIFEST_FILE, lambda path: {Path(name) for name in load_json(path)})
    # Folders get passed around, so a listed name gives no right to remove anything outside this one.
    return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}


def _write_manifest(names: set[Path], staging: Path, folder: Path) -> None:
    write_json(sorted(name.as_posix() for name in names), staging / MANIFEST_FILE, indent=2)
    (staging / MANIFEST_FILE).replace(folder / MANIFEST_FILE)


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _refusing_os_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder}: results cannot be written here: {error.strerror or error}") from error
