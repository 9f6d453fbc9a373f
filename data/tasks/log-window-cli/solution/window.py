import argparse
from datetime import datetime
from pathlib import Path

LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR"]


def instant(text):
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError("no zone")
    return moment


def entries(path):
    found = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if found and (not line or line[0].isspace()):
            found[-1].append(line)
        else:
            found.append([line])
    return found


def matches(entry, args):
    stamp, level = entry[0].split()[:2]
    moment = instant(stamp)
    if args.since and moment < args.since:
        return False
    if args.until and moment >= args.until:
        return False
    return LEVELS.index(level) >= LEVELS.index(args.level)


def main():
    parser = argparse.ArgumentParser(description="Print part of a log.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--since", type=instant)
    parser.add_argument("--until", type=instant)
    parser.add_argument("--level", choices=LEVELS, default="DEBUG")
    parser.add_argument("--count", action="store_true")
    args = parser.parse_args()
    kept = [entry for entry in entries(args.file) if matches(entry, args)]
    lines = [line for entry in kept for line in entry]
    for line in [len(kept)] if args.count else lines:
        print(line)


if __name__ == "__main__":
    main()
