from client.retry import send_with_retries
from client.transport import parse_response

NOON = 1748779200  # 1 June 2025, 12:00 UTC


def waits(*values, status=429, **options):
    heads = [f"HTTP/1.1 {status} Wait" + ("" if value is None else f"\nRetry-After: {value}") for value in values]
    responses, slept = map(parse_response, [*heads, "HTTP/1.1 200 OK"]), []
    send_with_retries(lambda: next(responses), sleep=slept.append, now=lambda: NOON, **options)
    return [wait for wait in slept if wait != 0]


def test_seconds():
    assert waits(17, 0, 3) == [17, 3]
    assert waits(2, status=503, base=8) == [2]


def test_dates():
    assert waits("Sun, 01 Jun 2025 12:00:42 GMT") == [42]
    assert waits("Sun, 01 Jun 2025 11:00:00 GMT") == []


def test_ceiling():
    assert waits(900, "Sun, 01 Jun 2025 13:00:00 GMT", None, max_wait=1.5) == [1.5, 1.5, 1.5]


def test_fallback():
    assert waits("soon", None, "") == [0.5, 1, 2]
    assert waits(9, None)[-1] == 1


def test_attempts():
    assert waits(5, status=400) == []
    assert len(waits(5, 5, 5, attempts=2)) == 1
