from pricing.cache import Cache
from pricing.service import PriceService


def test_read_protects_an_entry():
    cache = Cache(2, 60)
    cache.put("a", 1)
    cache.put("b", 2)
    cache.get("a")
    cache.put("c", 3)
    assert set(cache.keys()) == {"a", "c"}


def test_overwrite_evicts_nothing():
    cache = Cache(2, 60)
    for key in "abb":
        cache.put(key, 1)
    assert set(cache.keys()) == {"a", "b"}


def test_service_fetches_once():
    prices = iter([450, 999])
    service = PriceService(lambda shop, sku: next(prices), Cache(2, 60))
    assert [service.price("north", "TEA") for _ in range(2)] == [450, 450]
