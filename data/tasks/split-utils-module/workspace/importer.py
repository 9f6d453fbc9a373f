import json
from pathlib import Path
from pkgutil import resolve_name


def clean(feed, row):
    steps = json.loads((Path(__file__).parent / "feeds" / f"{feed}.json").read_text())
    return {key: resolve_name(steps[key])(value) if key in steps else value for key, value in row.items()}
