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

    def archive(self, sku):
        """Withdraw a product from sale, keeping it for old orders."""
        self.archived.add(self.get(sku).sku)

    def restore(self, sku):
        self.archived.discard(self.get(sku).sku)

    def listing(self):
        """Products on sale, oldest first."""
        return [product for sku, product in self.products.items() if sku not in self.archived]
