"""Keep only the newest dumps of each database in a folder."""
import argparse
import os
from collections import defaultdict
from datetime import date
from pathlib import Path

from naming import dump_date, is_dump


def surplus(folder, keep):
    databases = defaultdict(list)
    for path in folder.iterdir():
        if not (is_dump(path.name) and path.is_file()) or os.path.lexists(f"{path}.hold"):
            continue
        try:
            day = date.fromisoformat(dump_date(path.name))
        except ValueError:
            continue
        # Not naming.dump_group, which lumps orders-archive in with orders.
        databases[path.name[: -len("-YYYY-MM-DD.sql")]].append((day, path.name))
    return sorted(name for dumps in databases.values() for _, name in sorted(dumps)[:-keep])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--keep", type=int, required=True, metavar="N")
    parser.add_argument("--dry-run", action="store_true")
    args = parser.parse_args()
    if args.keep < 1:
        parser.error("--keep must be at least 1")
    if not os.path.isdir(args.folder):
        parser.error(f"not a folder: {args.folder}")
    folder = Path(args.folder)
    for name in surplus(folder, args.keep):
        if not args.dry_run:
            (folder / name).unlink()
        print(name)


if __name__ == "__main__":
    main()
