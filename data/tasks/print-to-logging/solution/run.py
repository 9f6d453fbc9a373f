import logging
import sys
from pathlib import Path

from stock import load, reorder


class ConsoleFormatter(logging.Formatter):
    def format(self, record):
        prefix = "WARNING: " if record.levelno == logging.WARNING else ""
        return prefix + record.getMessage()


def main(path):
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(ConsoleFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    orders = reorder.plan(load.read(Path(path).read_text().splitlines()))
    for sku, count in orders.items():
        print(f"order {count} x {sku}")


if __name__ == "__main__":
    main(sys.argv[1])
