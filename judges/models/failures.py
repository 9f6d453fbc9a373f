"""What a server's error means for the run."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any

from judges.models.base import ModelError

_OVERFLOW = (
    r"context_length_exceeded|exceeds the context window"  # OpenAI
    r"|prompt is too long|prompt_too_long|exceed context limit"  # Anthropic
    r"|exceed_context_size|exceeds the available context"  # llama-server
    r"|maximum context length|maximum model length|model's context length"  # vLLM, SGLang, Mistral
    r"|exceeds the maximum number of tokens"  # Gemini
    r"|input is too long|input length exceeds"  # Bedrock, Ollama
    r"|reduce the length of the messages"  # Groq, Cerebras
)
_NO_CREDIT = (
    r"insufficient_quota|billing_error|billing_hard_limit|credit balance|spend_limit_reached|api usage limits"
    r"|key limit exceeded"
)
_NO_ACCESS = r"invalid_api_key|authentication_error|permission_error|model_not_found|valid api key|api key not valid"
_CONTENT_POLICY = r"[a-z]_policy|policyviolation|invalid_prompt|content_filter|moderation|flagged|guardrail|usage polic"
_NO_TOOLS = r"enable-auto-tool-choice|requires --jinja|does not support tools"
_BAD_REQUEST = rf"invalid_request_error|{_CONTENT_POLICY}"


def failure(status: int, body: Any, params: Iterable[str] = (), *, has_answered: bool = False) -> ModelError:
    """Classify an error response.

    `body` is its JSON or its text, and `params` names the user's own parameters. `has_answered` says that the same key
    has had replies from this model, so that a 403 with no known cause is about this request alone.
    """
    if isinstance(body, list) and len(body) == 1:  # As Gemini sends it.
        body = body[0]
    error = (body.get("error") or body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    message = " ".join(str(fields.get("message") or json.dumps(error)).split())
    labels = [str(fields[name]) for name in ("type", "code", "error_code") if fields.get(name)]
    said = " ".join([*labels, message]).lower()
    text = f"HTTP {status}{''.join(f', {label}' for label in dict.fromkeys(labels) if not label.isdigit())}: {message}"
    if status == 200:  # A gateway that has already sent its status line puts the real one in the body.
        inner = str(fields.get("code"))
        status = int(inner) if re.fullmatch(r"[45]\d\d", inner) else 400 if re.search(_BAD_REQUEST, said) else 500

    # A server's own failure can quote the model's words, which must not pass for a cause.
    causes = " ".join(labels).lower() if status >= 500 and "failed to parse" in said else said
    if status in (400, 403, 451) and re.search(_CONTENT_POLICY, causes):
        return ModelError("refused", text)
    locked_out = status in (401, 402, 404, 405) or (status == 403 and not has_answered)
    if locked_out or re.search(f"{_NO_CREDIT}|{_NO_ACCESS}|{_NO_TOOLS}", causes):
        return ModelError("fatal", text)
    if status == 413 or (status != 429 and re.search(_OVERFLOW, causes)):
        return ModelError("overflow", text)
    if status == 429 and "request too large" in said:  # Above the whole allowance for a minute: waiting cannot help.
        return ModelError("rejected", text)
    if status in (408, 409, 429) or status >= 500:
        return ModelError("transient", text)
    blamed = re.split(r"[.:\s]", str(fields.get("param") or message))[0]
    if blamed in params:
        return ModelError("fatal", f"{text} (see params.{blamed})")
    return ModelError("rejected", text)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait."""
    from email.utils import mktime_tz, parsedate_tz

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) * unit
    date = parsedate_tz(headers.get("retry-after"))
    return max(0, mktime_tz(date) - time.time()) if date else None
