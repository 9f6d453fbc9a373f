import logging

log = logging.getLogger(__name__)

TARGET = 20


def plan(levels):
    orders = {}
    for sku, count in sorted(levels.items()):
        if count == 0:
            log.warning("%s is sold out", sku)
        if count < TARGET // 2:
            orders[sku] = TARGET - count
    log.info("planned %d orders", len(orders))
    return orders
