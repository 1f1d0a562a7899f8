"""Says what a command needs, when it is given a folder or an archive in place of a file."""

from pathlib import Path

from hdflow_lab.errors import LabError
from hdflow_worker import ARCHIVE_FILES


def refuse_folder(path: Path, needed: str) -> None:
    """Raises if the path is a folder, or a file of a worker's archive."""
    if not (path.is_dir() or (path.is_file() and path.match(ARCHIVE_FILES))):
        return
    if path.is_file() or any(path.glob(ARCHIVE_FILES)) or any(path.glob(f"*/{ARCHIVE_FILES}")):
        what = "is a worker's archive, which does not say which answers were right"
    elif (path / "run.json").is_file():
        what = "is the folder of a run"
    else:
        files = (file.name for file in path.iterdir() if file.suffix.lower() in (".csv", ".jsonl", ".json", ".xlsx"))
        what = "is a folder" + (f", with {names}" if (names := ", ".join(sorted(files)[:5])) else "")
    raise LabError(f"{path} {what}. This command needs {needed}.")
