from limiter.gate import Gate


def test_light_requests():
    gate = Gate({"acct-1": "free"}, lambda: 0)
    assert [gate.check("acct-1", "/status")["allowed"] for _ in range(11)] == [True] * 10 + [False]


def test_export_empties_a_free_bucket():
    gate = Gate({"acct-1": "free"}, lambda: 0)
    assert gate.check("acct-1", "/export") == {"allowed": True}
    assert gate.check("acct-1", "/search") == {"allowed": False, "retry_in": 6}


def test_searches():
    gate = Gate({"acct-1": "free"}, lambda: 0)
    assert [gate.check("acct-1", "/search")["allowed"] for _ in range(4)] == [True] * 3 + [False]
