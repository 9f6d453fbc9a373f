"""Turns records from each source into events."""


def from_order(order):
    return {"id": f"order-{order['number']}", "ts": int(order["placed"]), "kind": "order"}


def from_scan(scan):
    return {"id": f"{scan['depot']}:{scan['serial']}", "ts": int(scan["seen"]), "kind": "scan"}
