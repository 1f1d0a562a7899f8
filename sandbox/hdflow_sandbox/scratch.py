"""Measures and removes the folders in which programs work."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path


def sizes(folder: Path, at_most: int) -> list[int]:
    """The size in bytes of each file and folder under `folder`, which a program may be changing.

    A folder counts as 0, since file systems give an empty one anything up to a block.
    """
    found: list[int] = []
    unvisited = [str(folder)]
    while unvisited:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(unvisited.pop()) as entries:
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                with suppress(FileNotFoundError):
                    found.append(0 if is_folder else entry.stat(follow_symlinks=False).st_size)
                if len(found) == at_most:
                    return found
                if is_folder:
                    unvisited.append(entry.path)
    return found


def remove(folder: Path) -> None:
    try:
        folder.rmdir()
    except FileNotFoundError:
        pass
    except OSError:
        # A program can nest folders more deeply than shutil.rmtree can recurse.
        subprocess.run(["rm", "-rf", "--", folder], check=False)
