import time

RETRYABLE = {429, 502, 503}


def send_with_retries(send, attempts=4, base=0.5, max_wait=60, sleep=time.sleep, now=time.time):
    """Call `send` until its response is not retryable or the attempts run out, and return the last response."""
    for attempt in range(attempts):
        response = send()
        if response.status not in RETRYABLE or attempt == attempts - 1:
            return response
        sleep(min(base * 2**attempt, max_wait))
