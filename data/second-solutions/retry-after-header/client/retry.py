import time
from datetime import timezone
from email.utils import parsedate_to_datetime

RETRYABLE = {429, 502, 503}


def requested_wait(response, now):
    """The seconds that Retry-After asks for, or None if it is missing or unreadable."""
    value = response.headers.get("retry-after", "")  # The transport lowers header names.
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, TypeError, IndexError, OverflowError):
        return None
    if moment.tzinfo is None:  # HTTP dates are always GMT.
        moment = moment.replace(tzinfo=timezone.utc)
    return max(0, moment.timestamp() - now())


def send_with_retries(send, attempts=4, base=0.5, max_wait=60, sleep=time.sleep, now=time.time):
    """Call `send` until its response is not retryable or the attempts run out, and return the last response."""
    for attempt in range(attempts):
        response = send()
        if response.status not in RETRYABLE or attempt == attempts - 1:
            return response
        wait = requested_wait(response, now)
        if wait is None:
            wait = base * 2**attempt
        if wait > 0:
            sleep(min(wait, max_wait))
