import sys
from pathlib import Path

from stock import load, reorder


def main(path):
    orders = reorder.plan(load.read(Path(path).read_text().splitlines()))
    for sku, count in orders.items():
        print(f"order {count} x {sku}")


if __name__ == "__main__":
    main(sys.argv[1])
