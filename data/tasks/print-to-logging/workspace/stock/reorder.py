TARGET = 20


def plan(levels):
    orders = {}
    for sku, count in sorted(levels.items()):
        if count == 0:
            print("WARNING:", sku, "is sold out")
        if count < TARGET // 2:
            orders[sku] = TARGET - count
    print(f"planned {len(orders)} orders")
    return orders
