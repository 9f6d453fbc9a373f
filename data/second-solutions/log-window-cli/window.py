"""Print the log entries that match a time window and a level."""
import argparse
import sys
from datetime import datetime

LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR"]


def instant(text):
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError(f"no time zone in {text}")
    return moment


def entries(lines):
    entry = []
    for line in lines:
        if entry and not line[:1].isspace():
            yield entry
            entry = []
        entry.append(line)
    if entry:
        yield entry


def matches(first_line, args):
    if not (args.since or args.until or args.level):
        return True
    if first_line[:1].isspace():  # lines ahead of the first entry
        return False
    stamp, level = first_line.decode(errors="replace").split()[:2]
    moment = instant(stamp)
    return (
        (args.since is None or moment >= args.since)
        and (args.until is None or moment < args.until)
        and (args.level is None or LEVELS.index(level) >= LEVELS.index(args.level))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--since", type=instant, metavar="TIME")
    parser.add_argument("--until", type=instant, metavar="TIME")
    parser.add_argument("--level", choices=LEVELS)
    parser.add_argument("--count", action="store_true")
    args = parser.parse_args()
    try:
        with open(args.file, "rb") as file:
            kept = [entry for entry in entries(file) if matches(entry[0], args)]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {args.file}: {error}")
    if args.count:
        print(sum(not entry[0][:1].isspace() for entry in kept))
    else:
        for entry in kept:
            sys.stdout.buffer.writelines(entry)


if __name__ == "__main__":
    main()
