from collections import namedtuple

Product = namedtuple("Product", "sku title department")


class DuplicateSku(Exception):
    pass


class Catalogue:
    def __init__(self):
        self.products = {}
        self.archived = set()

    def add(self, sku, title, department):
        if sku in self.products:
            raise DuplicateSku(sku)
        self.products[sku] = Product(sku, title, department)

    def get(self, sku):
        return self.products[sku]

    def listing(self):
        """Products on sale, oldest first."""
        return [product for product in self.products.values() if product.sku not in self.archived]

    def archive(self, sku):
        self.archived.add(self.get(sku).sku)

    def restore(self, sku):
        self.archived.discard(self.get(sku).sku)
