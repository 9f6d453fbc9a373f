"""Orders as they arrive from the shop."""

from stock.inventory import OutOfStock


def order_lines(order):
    for item in order["items"]:
        yield item["sku"].upper(), int(item.get("quantity", 1))


def place(inventory, order):
    try:
        inventory.reserve(order["id"], order_lines(order))
    except OutOfStock as error:
        return {"status": "rejected", "sku": error.sku}
    return {"status": "reserved"}
