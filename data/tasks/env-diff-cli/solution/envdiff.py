import argparse
import sys
from pathlib import Path

SENSITIVE = ("PASSWORD", "TOKEN", "SECRET")


def load(path):
    values = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        line = line.strip().removeprefix("export ")
        if not line or line.startswith("#"):
            continue
        key, _, value = (part.strip() for part in line.partition("="))
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        values[key] = value
    return values


def shown(key, value):
    return "***" if any(word in key for word in SENSITIVE) else value


def differences(old, new):
    for key in sorted(old.keys() | new.keys()):
        if key not in old:
            yield f"+ {key}={shown(key, new[key])}"
        elif key not in new:
            yield f"- {key}={shown(key, old[key])}"
        elif old[key] != new[key]:
            yield f"~ {key}: {shown(key, old[key])} -> {shown(key, new[key])}"


def main():
    parser = argparse.ArgumentParser(description="Compare two environment files.")
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    args = parser.parse_args()
    try:
        lines = list(differences(load(args.old), load(args.new)))
    except OSError as error:
        parser.error(str(error))
    for line in lines:
        print(line)
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())
