"""Vendors' prices and windows, from the data bundled with genai-prices."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judges.models.base import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def window(provider: str, name: str) -> int | None:
    """A vendor's model's context window, if it is known."""
    found = _look_up(provider, name, Usage(), {})
    return found.model.context_window if found else None


def price(provider: str, name: str, usage: Usage, params: Mapping[str, Any]) -> float | None:
    """US dollars for one call to a vendor's model, if its prices are known."""
    found = _look_up(provider, name, usage, params)
    return float(found.total_price) if found else None


def _look_up(provider: str, name: str, usage: Usage, params: Mapping[str, Any]) -> "PriceCalculation | None":
    import genai_prices

    for_an_hour = isinstance(cache := params.get("cache_control"), dict) and cache.get("ttl") == "1h"
    tier = {name: str(params[name]) for name in ("service_tier", "speed") if name in params}
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write if for_an_hour else None,
    )
    try:
        return genai_prices.calc_price(tokens, name, provider_id=provider, price_context=tier)
    except LookupError:
        return None
