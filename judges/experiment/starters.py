"""A small experiment to start from."""

import shutil
from pathlib import Path

from judges.bundled import data_folder
from judges.errors import UserError


def init(folder: str | Path) -> Path:
    """Write a small working experiment and its task, and give the experiment's path. Nothing is overwritten."""
    source, folder = data_folder() / "starter", Path(folder).expanduser()
    for path in source.rglob("*"):
        if path.is_file() and (target := folder / path.relative_to(source)).exists():
            raise UserError(f"{target}: exists already; choose another folder")
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    return folder / "experiment.toml"
