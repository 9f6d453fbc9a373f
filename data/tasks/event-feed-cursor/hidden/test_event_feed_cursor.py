import ast
import runpy
from pathlib import Path

import pytest

from feed.cursor import BadCursor
from feed.ingest import from_order, from_scan
from feed.paging import page


def orders(count):
    return [from_order({"number": 100 + n, "placed": 50 + n // 4}) for n in range(count)]


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 40])
def test_coverage(limit):
    events = orders(7) + [from_scan({"depot": "quay", "serial": n, "seen": 49 + n % 3}) for n in range(6)]
    seen, cursor = page(events, limit)
    for _ in events:
        if cursor is not None:
            items, cursor = page(events, limit, cursor)
            seen = [*seen, *items]
    assert seen == sorted(events, key=lambda event: (event["ts"], event["id"]))


def test_ending():
    events = orders(6)
    assert page([], 3) == ([], None)
    assert page(events, 6) == (events, None)
    assert page(events, 3, page(events, 3)[1]) == (events[3:], None)


def test_changes():
    events = orders(9)
    _, cursor = page(events, 2)
    assert page(events[2:], 3, cursor)[0] == events[2:5]


@pytest.mark.parametrize("cursor", ["not a cursor", "!!!", "aGVsbG8="])
def test_errors(cursor):
    with pytest.raises(BadCursor):
        page(orders(3), 2, cursor)


def test_tests_are_kept_and_pass():
    def functions(path):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        return {node.name: ast.dump(node) for node in tree.body if isinstance(node, ast.FunctionDef)}

    path = Path("tests/test_paging.py")
    original = functions(Path(__file__).with_name("original_tests.txt"))
    current = functions(path)
    namespace = runpy.run_path(str(path))
    for name, tree in original.items():
        if name.startswith("test_"):
            assert current.get(name) == tree, f"{name} was changed or removed"
            namespace[name]()
