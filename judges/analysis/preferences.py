"""What the user's choice of judge is meant to achieve."""

import math
from dataclasses import dataclass
from typing import Literal

from judges.errors import UserError

DEFAULT_MARGIN = 0.02


@dataclass(frozen=True, kw_only=True)
class Preferences:
    """The costs and limits that decide which judge is best."""

    false_accept_cost: float = 1.0
    """The cost of shipping broken work, over that of holding it back."""
    false_reject_cost: float = 1.0
    """The cost of going without good work, in the same unit."""
    money_weight: float = 0.0
    """The cost of one US dollar spent on models. It is 1 when the other two costs are in dollars."""
    max_false_accept_rate: float | None = None
    """A ceiling that the upper end of the interval must respect."""
    base_rate: float | None = None
    """The share of the agent's first claims that are really done in production. By default, the sample's."""
    fallback: Literal["reject", "accept"] = "reject"
    """What happens to the work when the judge abstains or fails."""
    loss_margin: float | None = None
    """A cheaper judge is picked if it is shown to lose no more than this to the best. See `margin`."""

    def __post_init__(self) -> None:
        for name in ("false_accept_cost", "false_reject_cost", "money_weight", "loss_margin"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise UserError(f"{name} must be a finite number, 0 or more, not {getattr(self, name)}")
        if self.false_accept_cost == self.false_reject_cost == 0:
            raise UserError("false_accept_cost and false_reject_cost cannot both be 0")
        for name in ("max_false_accept_rate", "base_rate"):
            if getattr(self, name) is not None:
                require_share(name, getattr(self, name))
        if self.fallback not in ("reject", "accept"):
            raise UserError(f"fallback must be 'reject' or 'accept', not {self.fallback!r}")

    @property
    def margin(self) -> float:
        """`loss_margin`, or 2% of the smaller cost of an error. Where money is part of the loss, the default is 0."""
        if self.loss_margin is not None:
            return self.loss_margin
        return 0.0 if self.money_weight else DEFAULT_MARGIN * min(self.false_accept_cost, self.false_reject_cost)


def require_share(name: str, value: float) -> None:
    """Refuse a value that is not strictly between 0 and 1."""
    if not 0 < value < 1:
        raise UserError(f"{name} must lie between 0 and 1 (0.05 means 5%), not {value}")
