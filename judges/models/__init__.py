"""Models behind one interface: Anthropic, OpenAI, compatible servers, scripts, and an exchange folder."""

import importlib
from typing import TYPE_CHECKING, Any

from judges.models.base import (
    Model,
    ModelError,
    Origin,
    Pending,
    Provenance,
    Reply,
    Request,
    Stop,
    ToolSpec,
    Usage,
)
from judges.models.estimates import estimate_tokens, estimate_usage
from judges.models.scripts import ScriptedModel, call

if TYPE_CHECKING:
    from judges.models.opening import check_tool_calls, open_model
    from judges.models.spec import ModelSpec, Prices, scripted

__all__ = [
    "Model",
    "ModelError",
    "ModelSpec",
    "Origin",
    "Pending",
    "Prices",
    "Provenance",
    "Reply",
    "Request",
    "ScriptedModel",
    "Stop",
    "ToolSpec",
    "Usage",
    "call",
    "check_tool_calls",
    "estimate_tokens",
    "estimate_usage",
    "open_model",
    "scripted",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # These need pydantic, which `judges answer` starts too often to load.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "opening" if name in ("check_tool_calls", "open_model") else "spec"
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
