import ast
import runpy
from pathlib import Path

from limiter.bucket import Bucket
from limiter.gate import Gate


def fresh():
    now = [100]
    return Gate({"f": "free", "t": "team"}, lambda: now[0]), now


def drain(gate, account):
    return sum(gate.check(account, "/ping")["allowed"] for _ in range(50))


def test_costs():
    gate, _ = fresh()
    for route in ("/export", "/search", "/other"):
        assert gate.check("t", route) == {"allowed": True}
    assert (drain(gate, "t"), drain(gate, "f")) == (26, 10)
    bucket = Bucket(5, 1, lambda: 0)
    assert bucket.take(4) and bucket.take() and not bucket.take()


def test_refusal():
    gate, _ = fresh()
    gate.check("f", "/search")
    assert not gate.check("f", "/export")["allowed"]
    assert drain(gate, "f") == 7


def test_wait():
    gate, now = fresh()
    drain(gate, "t")
    assert gate.check("t", "/export") == {"allowed": False, "retry_in": 3}
    assert gate.check("t", "/ping") == {"allowed": False, "retry_in": 1}
    now[0] += 1.5
    assert gate.check("t", "/export") == {"allowed": False, "retry_in": 1}


def test_refill():
    gate, now = fresh()
    drain(gate, "f")
    allowed = 0
    for _ in range(12):
        now[0] += 0.5
        allowed += drain(gate, "f")
    assert allowed == 3
    now[0] += 1000
    assert drain(gate, "f") == 10


def test_tests_are_kept_and_pass():
    def functions(path):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        return {node.name: ast.dump(node) for node in tree.body if isinstance(node, ast.FunctionDef)}

    path = Path("tests/test_gate.py")
    original = functions(Path(__file__).with_name("original_tests.txt"))
    current = functions(path)
    namespace = runpy.run_path(str(path))
    for name, tree in original.items():
        if name.startswith("test_"):
            assert current.get(name) == tree, f"{name} was changed or removed"
            namespace[name]()
