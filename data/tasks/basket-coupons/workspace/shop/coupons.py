import json
from pathlib import Path


class CouponError(Exception):
    pass


def load_coupons():
    """Coupons by upper-case code. Each has `percent` or `cents`, and may have a `minimum` subtotal."""
    return json.loads(Path(__file__).with_name("coupons.json").read_text())
