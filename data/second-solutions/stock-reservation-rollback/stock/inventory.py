class OutOfStock(Exception):
    def __init__(self, sku):
        super().__init__(f"not enough {sku}")
        self.sku = sku


class Inventory:
    def __init__(self, levels):
        self.free = dict(levels)
        self.held = {}

    def available(self, sku):
        return self.free.get(sku, 0)

    def reserve(self, order_id, lines):
        if order_id in self.held:
            raise ValueError(f"{order_id} is already reserved")
        taken = {}
        for sku, quantity in lines:
            taken[sku] = taken.get(sku, 0) + quantity
            if taken[sku] > self.available(sku):
                raise OutOfStock(sku)
        for sku, quantity in taken.items():
            self.free[sku] = self.available(sku) - quantity
        self.held[order_id] = list(taken.items())

    def release(self, order_id):
        for sku, quantity in self.held.pop(order_id, ()):
            self.free[sku] += quantity
