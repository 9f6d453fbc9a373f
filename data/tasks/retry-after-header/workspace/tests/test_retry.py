from client.retry import send_with_retries
from client.transport import parse_response


def waits_for(*heads):
    waits, responses = [], map(parse_response, heads)
    send_with_retries(lambda: next(responses), attempts=len(heads), sleep=waits.append)
    return waits


def test_backoff():
    assert waits_for("HTTP/1.1 503 Busy", "HTTP/1.1 503 Busy", "HTTP/1.1 200 OK") == [0.5, 1]


def test_client_errors_are_final():
    assert waits_for("HTTP/1.1 404 Not Found", "HTTP/1.1 200 OK") == []


def test_no_wait_after_the_last_attempt():
    assert waits_for("HTTP/1.1 503 Busy") == []
