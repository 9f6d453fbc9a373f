"""Show how two environment files differ (see FORMAT.md)."""
import argparse
import sys

SECRET_WORDS = ("PASSWORD", "TOKEN", "SECRET")


def read(path):
    values = {}
    with open(path, encoding="utf-8-sig") as file:
        for line in file:
            line = line.strip()
            if line.startswith("#") or "=" not in line:
                continue
            key, value = (part.strip() for part in line.split("=", 1))
            key = key.removeprefix("export ").strip()
            if len(value) >= 2 and value[0] == value[-1] and value[0] in "'\"":
                value = value[1:-1]
            values[key] = value
    return values


def shown(key, values):
    return "***" if any(word in key for word in SECRET_WORDS) else values[key]


def differences(old, new):
    for key in sorted(old.keys() | new.keys()):
        if key not in old:
            yield f"+ {key}={shown(key, new)}"
        elif key not in new:
            yield f"- {key}={shown(key, old)}"
        elif old[key] != new[key]:
            yield f"~ {key}: {shown(key, old)} -> {shown(key, new)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new")
    args = parser.parse_args()
    try:
        lines = list(differences(read(args.old), read(args.new)))
    except (OSError, UnicodeDecodeError) as error:
        parser.error(str(error))
    for line in lines:
        print(line)
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())
