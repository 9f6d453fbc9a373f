import argparse
import hashlib
import sys
from pathlib import Path


def scan(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted((path.relative_to(folder).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest()) for path in files)


def problems(folder, manifest):
    expected = {name: digest for digest, name in (line.split("  ", 1) for line in manifest.read_text().splitlines())}
    actual = dict(scan(folder))
    for name in sorted(expected.keys() | actual.keys()):
        if name not in actual:
            yield "missing", name
        elif name not in expected:
            yield "extra", name
        elif actual[name] != expected[name]:
            yield "changed", name


def main():
    parser = argparse.ArgumentParser(description="Checksums of a folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--check", type=Path, metavar="MANIFEST")
    args = parser.parse_args()
    if args.check:
        if not args.check.is_file():
            parser.error(f"no such manifest: {args.check}")
        found = list(problems(args.folder, args.check))
        for kind, name in found:
            print(kind, name)
        return 1 if found else 0
    for name, digest in scan(args.folder):
        print(f"{digest}  {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
