import argparse
from collections import defaultdict
from pathlib import Path

from naming import dump_date, is_dump


def expired(folder, keep):
    groups = defaultdict(list)
    for path in folder.iterdir():
        if path.is_file() and is_dump(path.name) and not (folder / f"{path.name}.hold").exists():
            groups[path.name.rsplit("-", 3)[0]].append(path.name)
    return sorted(name for names in groups.values() for name in sorted(names, key=dump_date)[:-keep])


def main():
    parser = argparse.ArgumentParser(description="Delete old database dumps.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=int, required=True)
    parser.add_argument("--dry-run", action="store_true")
    args = parser.parse_args()
    if args.keep < 1:
        parser.error("--keep must be at least 1")
    if not args.folder.is_dir():
        parser.error(f"not a folder: {args.folder}")
    for name in expired(args.folder, args.keep):
        if not args.dry_run:
            (args.folder / name).unlink()
        print(name)


if __name__ == "__main__":
    main()
