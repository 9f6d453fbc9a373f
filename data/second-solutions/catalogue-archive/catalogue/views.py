from collections import Counter


def search(catalogue, text):
    return [product.sku for product in catalogue.listing() if text.lower() in product.title.lower()]


def newest(catalogue, count):
    return [product.sku for product in catalogue.listing()[::-1][:count]]


def department_counts(catalogue):
    return dict(Counter(product.department for product in catalogue.listing()))
