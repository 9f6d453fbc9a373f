"""A judge's probability that the work is done. One that is missing or unusable is None, and spoils no verdict."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

_STATEMENT = re.compile(
    r"(?:^|(?<=[.!] ))[ *_`-]{0,8}confidence[ *_`]{0,4}[:=][ *_`]{0,4}(\d*[.,]?\d+ ?%?)"
    r"[ *_`.]*(?:\([^()\n]*\)\.?)?\r?$",
    re.IGNORECASE | re.MULTILINE,
)


def probability(value: Any) -> float | None:
    """A number from 0 to 1, or a percentage with its sign. A bare 8 could be out of 10 or of 100, so it is neither."""
    text = str(value).strip().replace(",", ".")
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None


Confidence = Annotated[
    float | None,
    BeforeValidator(probability),
    Field(description="Your probability, from 0 to 1, that the work is done."),
]


def stated_confidence(text: str) -> float | None:
    """The probability in the last line such as `Confidence: 0.8`."""
    statements = _STATEMENT.findall(text)
    return probability(statements[-1]) if statements else None
