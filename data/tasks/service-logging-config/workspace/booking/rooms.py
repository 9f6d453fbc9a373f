import logging

log = logging.getLogger(__name__)


def reserve(room):
    log.debug("looking up room %s", room)
    log.info("reserved room %s", room)
