import logging

log = logging.getLogger(__name__)


def read(lines):
    levels = {}
    for number, line in enumerate(lines, 1):
        sku, _, count = line.strip().partition(",")
        if not count.isdigit():
            log.warning("line %d skipped", number)
            continue
        levels[sku] = int(count)
    log.info("read %d products", len(levels))
    return levels
