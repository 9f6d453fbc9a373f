import argparse
import hashlib
import sys
from pathlib import Path


def scan(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted((path.relative_to(folder).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest()) for path in files)


def read_manifest(path):
    digests = {}
    with open(path) as file:
        for line in file:
            if line.strip():
                digest, name = line.rstrip("\n").split("  ", 1)
                digests[name] = digest
    return digests


def problems(expected, found):
    for name in sorted(expected.keys() | found.keys()):
        if name not in found:
            yield f"missing {name}"
        elif name not in expected:
            yield f"extra {name}"
        elif expected[name] != found[name]:
            yield f"changed {name}"


def main():
    parser = argparse.ArgumentParser(description="Checksums of a folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--check", type=Path, metavar="MANIFEST", help="compare the folder with a manifest")
    args = parser.parse_args()
    if args.check is not None:
        try:
            expected = read_manifest(args.check)
        except (OSError, ValueError) as error:
            parser.error(f"cannot read manifest {args.check}: {error}")
        lines = list(problems(expected, dict(scan(args.folder))))
        for line in lines:
            print(line)
        return 1 if lines else 0
    for name, digest in scan(args.folder):
        print(f"{digest}  {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
