"""Where one person's uploaded tables lie. A visitor's sweeps lie there too, unseen by others."""

import os
import re
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from cap_core.base.settings import home, results_folder
from cap_core.tables.reading import TableFile

KEPT_SECONDS = 24 * 3600
"""Since a visitor's last upload or sweep."""
KEPT_EACH, MOST_VISITORS = 5, 500
_TIDYING = threading.Lock()


@dataclass(frozen=True)
class Workspace:
    """The folder of one person's uploads: the owner's, or one visitor's."""

    folder: Path
    is_owners: bool

    @classmethod
    def of_owner(cls) -> "Workspace":
        return cls(home() / "uploads", True)

    @classmethod
    def of_visitor(cls, secret: str) -> "Workspace":
        """The folder's name, which a message may show, does not give the secret away."""
        return cls(home() / "visitors" / sha256(secret.encode()).hexdigest()[:32], False)

    @property
    def results(self) -> Path:
        return results_folder() if self.is_owners else self.folder / "results"

    @property
    def drafts(self) -> Path:
        """A sweep is made here, so that no page lists it while it is unfinished."""
        return self.folder if self.is_owners else self.folder / "drafts"

    def keep(self, file: TableFile) -> Path:
        """The name of the folder that it is put in is the table's id."""
        from cap_core.base.writing import keep_input

        path = Path(keep_input(file.name, file.data, self.folder / "tables"))
        with _TIDYING:
            for other in set(path.parent.glob("[!.]*")) - {path}:  # the same table, named otherwise
                other.unlink(missing_ok=True)
        self.tidy()
        return path

    def table_names(self) -> dict[str, str]:
        """Each kept table's name by its id, the latest first."""
        with _TIDYING:
            paths = sorted((self.folder / "tables").glob("*/[!.]*"), key=os.path.getmtime)
        return {path.parent.name: path.name for path in reversed(paths)}

    def table(self, table_id: str) -> TableFile | None:
        with suppress(OSError, StopIteration):
            if re.fullmatch("[0-9a-f]{12}", table_id):
                path = next((self.folder / "tables" / table_id).glob("[!.]*"))
                return TableFile(path.name, path.read_bytes())
        return None

    def delete_table(self, table_id: str) -> None:
        """Its sweeps stay."""
        if table_id in self.table_names():
            with _TIDYING:
                shutil.rmtree(self.folder / "tables" / table_id, ignore_errors=True)

    def tidy(self) -> None:
        """After something was added: a visitor keeps the latest of each kind, and the owner all."""
        if self.is_owners:
            return
        self.folder.touch()
        for kind in ("tables", "drafts", "results"):
            _keep_latest((self.folder / kind).glob("*"), KEPT_EACH)
        clear_old_workspaces()


def clear_old_workspaces() -> None:
    _keep_latest((home() / "visitors").glob("*"), MOST_VISITORS, time.time() - KEPT_SECONDS)


def _keep_latest(folders: Iterable[Path], count: int, since: float = 0) -> None:
    with _TIDYING, suppress(FileNotFoundError):  # a sweep has just moved its draft
        latest_first = sorted(((path.stat().st_mtime, path) for path in folders), reverse=True)
        for number, (changed, path) in enumerate(latest_first):
            if number >= count or changed < since:
                shutil.rmtree(path, ignore_errors=True)
