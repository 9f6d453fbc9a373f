from collections import namedtuple

Product = namedtuple("Product", "sku title department")


class DuplicateSku(Exception):
    pass


class Catalogue:
    def __init__(self):
        self.products = {}

    def add(self, sku, title, department):
        if sku in self.products:
            raise DuplicateSku(sku)
        self.products[sku] = Product(sku, title, department)

    def get(self, sku):
        return self.products[sku]

    def listing(self):
        """Products on sale, oldest first."""
        return list(self.products.values())
