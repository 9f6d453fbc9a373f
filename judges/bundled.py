"""Where the shipped data is."""

from pathlib import Path


def data_folder() -> Path:
    """The task suite and the reference run: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "data" if (package / "data").is_dir() else package.parent / "data"
