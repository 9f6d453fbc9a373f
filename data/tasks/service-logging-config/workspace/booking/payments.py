import logging

log = logging.getLogger(__name__)
audit = logging.getLogger("booking.audit")


def charge(reference, cents):
    audit.info("charged %s %d", reference, cents)


def refund(reference, cents):
    log.warning("refund requested")
    audit.warning("refunded %s %d", reference, cents)
