import logging
import sys
from contextlib import contextmanager
from pathlib import Path

from stock import load, reorder


class ProgressFormatter(logging.Formatter):
    def format(self, record):
        prefix = "WARNING: " if record.levelno == logging.WARNING else ""
        return prefix + super().format(record)


@contextmanager
def progress_on_stdout():
    logger = logging.getLogger("stock")
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(ProgressFormatter())
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def main(path):
    with progress_on_stdout():
        orders = reorder.plan(load.read(Path(path).read_text().splitlines()))
    for sku, count in orders.items():
        print(f"order {count} x {sku}")


if __name__ == "__main__":
    main(sys.argv[1])
