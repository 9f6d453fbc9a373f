"""Print the named columns of a CSV file."""
import argparse
import csv
import io
import sys


def csv_line(values):
    # The default CRLF dialect quotes both kinds of line break; rows then end in LF.
    buffer = io.StringIO(newline="")
    csv.writer(buffer).writerow(values)
    return buffer.getvalue()[:-2] + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--columns", required=True, metavar="NAME[,NAME...]")
    parser.add_argument("file", nargs="?", default="-")
    args = parser.parse_args()
    try:
        source = sys.stdin.buffer if args.file == "-" else open(args.file, "rb")
    except OSError as error:
        parser.error(str(error))
    sys.stdout.reconfigure(encoding="utf-8", newline="")
    with io.TextIOWrapper(source, encoding="utf-8-sig", newline="") as text:
        rows = (row for row in csv.reader(text) if row)
        header = next(rows, [])
        names = args.columns.split(",")
        unknown = [name for name in names if name not in header]
        if unknown:
            parser.error("unknown column: " + ", ".join(unknown))
        indexes = [header.index(name) for name in names]
        sys.stdout.write(csv_line(names))
        for row in rows:
            sys.stdout.write(csv_line([row[i] if i < len(row) else "" for i in indexes]))


if __name__ == "__main__":
    main()
