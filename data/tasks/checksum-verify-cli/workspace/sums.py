import argparse
import hashlib
import sys
from pathlib import Path


def scan(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted((path.relative_to(folder).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest()) for path in files)


def main():
    parser = argparse.ArgumentParser(description="Checksums of a folder.")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    for name, digest in scan(args.folder):
        print(f"{digest}  {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
