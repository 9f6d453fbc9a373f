from pricing.cache import Cache
from pricing.service import PriceService


def filled(keys):
    now = [0]
    cache = Cache(3, 10, lambda: now[0])
    for key in keys:
        cache.put(key, key.upper())
    return cache, now


def held(cache):
    return "".join(key for key in "vwxyz" if cache.get(key) is not None)


def test_order():
    cache, _ = filled("xyz")
    cache.get("x")
    cache.put("y", "new")
    cache.put("w", "W")
    assert held(cache) == "wxy"


def test_overwrite():
    cache, now = filled("xyz")
    now[0] = 6
    cache.put("z", "new")
    assert held(cache) == "xyz"
    now[0] = 15
    assert cache.get("z") == "new"


def test_room():
    cache, now = filled("x")
    now[0] = 5
    cache.put("y", "Y")
    cache.put("z", "Z")
    cache.get("x")
    now[0] = 10
    cache.put("w", "W")
    assert held(cache) == "wyz"


def test_lifetime():
    cache, now = filled("x")
    now[0] = 9.5
    assert cache.get("x") == "X"
    now[0] = 10
    assert cache.get("x", "gone") == "gone"


def test_service():
    now, calls = [0], []
    service = PriceService(lambda *key: calls.append(key) or 70, Cache(5, 10, lambda: now[0]))
    for key in [("east", "B"), ("east", "A"), ("west", "C"), ("east", "A")]:
        assert service.price(*key) == 70
    assert len(calls) == 3
    assert service.cached_skus("east") == ["A", "B"]
    service.forget_shop("east")
    assert (service.cached_skus("east"), service.cached_skus("west")) == ([], ["C"])
    now[0] = 11
    assert service.cached_skus("west") == []
