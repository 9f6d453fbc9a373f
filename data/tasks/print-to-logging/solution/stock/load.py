import logging

log = logging.getLogger(__name__)


def read(lines):
    levels = {}
    for number, line in enumerate(lines, 1):
        sku, _, count = line.strip().partition(",")
        if not count.isdigit():
            log.warning(f"line {number} skipped")
            continue
        levels[sku] = int(count)
    log.info(f"read {len(levels)} products")
    return levels
