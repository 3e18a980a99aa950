"""A study's folder: the journal of finished runs, and which files in it are ours."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from optenrich.analyses.tables import write_text
from optenrich.errors import InputError
from optenrich.experiments.running.job import Record

FOLDER_FORMAT = 1
MANIFEST, JOURNAL, LOCK = "study.json", "runs.jsonl", "study.lock"
_OUR_NAMES = (MANIFEST, JOURNAL, "runs.csv", "report.html", "tables", "figures")


class Folder:
    """A locked study folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = _read_manifest(path)
        self.describe()

    def describe(self, **facts: Any) -> None:
        """Add facts to the manifest."""
        self._manifest |= facts
        write_text(json.dumps(self._manifest, indent=1), self.path / MANIFEST)

    def replace_outputs(self, paths: Iterable[Path]) -> None:
        """Note the files just written, and remove those of ours that they leave out of date."""
        names = sorted(path.relative_to(self.path).as_posix() for path in paths)
        stale = set(self._manifest.get("outputs", ())) - set(names)
        for pattern in ("report.html", "tables/*", "figures/*"):
            for file in self.path.glob(pattern):
                if file.relative_to(self.path).as_posix() in stale:
                    file.unlink()
        self.describe(outputs=names)

    @contextmanager
    def journal(self) -> Iterator[Any]:
        """Yield a function that appends one record, whole and at once."""
        with (self.path / JOURNAL).open("a+b") as stream:
            if stream.tell():
                stream.seek(-1, os.SEEK_END)
                if stream.read(1) != b"\n":  # a kill tore the last line; leave it to be skipped
                    stream.write(b"\n")

            def append(record: Record) -> None:
                stream.write(json.dumps(record).encode() + b"\n")
                stream.flush()

            yield append


def read_records(folder: Path) -> Iterator[Record]:
    """Yield every whole record of a folder's journal, oldest first."""
    if not (folder / JOURNAL).exists():
        return
    with (folder / JOURNAL).open("rb") as stream:
        for line in stream:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if isinstance(record, dict) and {"key", "status"} <= record.keys():
                yield record


def _read_manifest(path: Path) -> dict[str, Any]:
    """Return a study folder's manifest, or a new one where that would overwrite nothing."""
    try:
        manifest = dict(json.loads((path / MANIFEST).read_bytes()))
        version = manifest["optenrich_study_format"]
    except (OSError, ValueError, TypeError, KeyError):
        if taken := [name for name in _OUR_NAMES if (path / name).exists()]:
            raise InputError(
                f"{path} holds {taken[0]}, but is not a study's folder. Choose another folder, "
                "so that nothing is overwritten."
            ) from None
        return {"optenrich_study_format": FOLDER_FORMAT}
    if version != FOLDER_FORMAT:
        raise InputError(
            f"{path} is a study folder of format {version}, and this optenrich reads format "
            f"{FOLDER_FORMAT}. Choose another folder."
        )
    return manifest


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    """Make or reopen a study's folder, for this process alone."""
    if not (path / LOCK).exists():
        _read_manifest(path)  # refuse a stranger's folder before putting a lock in it
    lock = FileLock(path / LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another study is running in {path}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write the study to {path}: {error.strerror}.") from error
    try:
        yield Folder(path)
    finally:
        lock.release()
