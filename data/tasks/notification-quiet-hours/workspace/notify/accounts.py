from dataclasses import dataclass


@dataclass
class Account:
    id: str
    offset_minutes: int = 0
    quiet: tuple | None = None
