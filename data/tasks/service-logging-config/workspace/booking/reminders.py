from logging import getLogger

log = getLogger("jobs.reminders")


def send(reference):
    log.info("reminder sent for %s", reference)
