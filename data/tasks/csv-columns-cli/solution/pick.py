import argparse
import csv
import sys


def main():
    parser = argparse.ArgumentParser(description="Print the named columns of a CSV file.")
    parser.add_argument("-c", dest="columns", required=True)
    parser.add_argument("file", nargs="?", default="-")
    args = parser.parse_args()
    names = args.columns.split(",")
    source = sys.stdin.fileno() if args.file == "-" else args.file
    with open(source, newline="", encoding="utf-8-sig") as stream:
        rows = csv.reader(stream)
        header = next(rows, [])
        unknown = [name for name in names if name not in header]
        if unknown:
            parser.error(f"unknown column: {', '.join(unknown)}")
        positions = [header.index(name) for name in names]
        writer = csv.writer(sys.stdout)
        writer.writerow(names)
        for row in rows:
            writer.writerow([row[i] if i < len(row) else "" for i in positions])


if __name__ == "__main__":
    main()
