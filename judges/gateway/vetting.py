"""What a program may ask of its model: inference, and nothing that reaches further."""

import re
from typing import Any

from judges.models import ModelSpec

Json = dict[str, Any]

OWN_TOOL = re.compile(r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory|computer)_\d+")
"""The types of tools that the program runs itself. Any other type is taken to run at the provider."""
PROVIDER_TOOL_FIELDS = ("mcp_servers", "container", "web_search_options", "plugins")
NEVER_PASSED = ("fallbacks", "models", "n", "background", "conversation", "previous_response_id", "prompt")
"""These reach other models, multiply the reply, or read what the provider keeps for other callers."""
MODELS_OWN_DATA = ("input", "arguments", "input_schema", "parameters")
OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
LINK = re.compile(r"\s*(?!data:)\w+:", re.IGNORECASE)


class Forbidden(Exception):
    """A request that the gateway does not pass on. The program is told why."""


def vetted(asked: Any, spec: ModelSpec, *, provider_tools: bool, capped: bool) -> Json:
    """The request as it is to be sent. Under a spending cap, every call needs an output limit."""
    if not isinstance(asked, dict):
        raise Forbidden("the request is not a JSON object")
    if asked.get("model") != spec.name:
        raise Forbidden(f"this run's model is {spec.name}, and no other can be called")
    dropped = NEVER_PASSED if provider_tools else (*NEVER_PASSED, *PROVIDER_TOOL_FIELDS)
    body = {name: value for name, value in asked.items() if name not in dropped}
    if not provider_tools:
        _keep_own_tools(body)
        _vet_content([body.get("system"), body.get("messages"), body.get("input")])
    for name, value in spec.params.items():
        both_tables = isinstance(value, dict) and isinstance(body.get(name), dict)
        body[name] = body[name] | value if both_tables else value
    if spec.provider == "openai":
        body["store"] = False
    if spec.provider == "compatible" and body.get("stream"):
        body["stream_options"] = {"include_usage": True}
    _limit_output(body, spec, capped)
    return body


def output_limit(body: Json) -> int | None:
    """The most tokens that a vetted request lets the model write."""
    return max((body[name] for name in OUTPUT_LIMITS if name in body), default=None)


def _limit_output(body: Json, spec: ModelSpec, capped: bool) -> None:
    for name in OUTPUT_LIMITS:
        asked = body.pop(name, None)
        if isinstance(asked, int) and asked > 0:
            body[name] = min(asked, spec.max_output_tokens or asked)
    if output_limit(body) is None and (capped or spec.max_output_tokens):
        body["max_output_tokens" if spec.provider == "openai" else "max_tokens"] = spec.output_limit


def _is_own(tool: Any) -> bool:
    if not isinstance(tool, dict):
        return False
    kind = str(tool.get("type") or "custom")
    return bool(OWN_TOOL.fullmatch(kind)) or (kind == "tool_search" and tool.get("execution") == "client")


def _keep_own_tools(holder: Json) -> None:
    tools = holder.get("tools")
    if not isinstance(tools, list):
        return
    holder["tools"] = list(filter(_is_own, tools))
    if tools and not holder["tools"]:
        holder.pop("tool_choice", None)
    for tool in holder["tools"]:
        _keep_own_tools(tool)


def _vet_content(content: Any) -> None:
    """Tools can be added in the middle of a conversation, and the provider fetches an image or file given by link."""
    if isinstance(content, list):
        for part in content:
            _vet_content(part)
    elif isinstance(content, dict):
        _keep_own_tools(content)
        if isinstance(content.get("definition"), dict) and not _is_own(content["definition"]):
            raise Forbidden("tools that the provider runs are off")
        for name, value in content.items():
            if name in ("url", "image_url", "file_url") and isinstance(value, str) and LINK.match(value):
                raise Forbidden("the provider may not fetch a link; send the data itself")
            if name not in MODELS_OWN_DATA:
                _vet_content(value)
