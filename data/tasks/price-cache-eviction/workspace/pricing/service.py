class PriceService:
    def __init__(self, fetch, cache):
        self.fetch = fetch
        self.cache = cache

    def price(self, shop, sku):
        cents = self.cache.get((shop, sku))
        if cents is None:
            cents = self.fetch(shop, sku)
            self.cache.put((shop, sku), cents)
        return cents

    def forget_shop(self, shop):
        for key in self.cache.keys():
            if key[0] == shop:
                self.cache.delete(key)

    def cached_skus(self, shop):
        return sorted(sku for owner, sku in self.cache.keys() if owner == shop)
