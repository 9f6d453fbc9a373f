"""A model's settings, as an experiment gives them."""

import inspect
import os
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from judges.digests import digest
from judges.messages import AssistantMessage
from judges.models import catalogue
from judges.models.base import Usage
from judges.models.scripts import Script

PROVIDERS = ("anthropic", "openai", "compatible", "exchange", "scripted")
VENDORS = ("anthropic", "openai")
DEFAULT_WINDOW = 32_768
EXCHANGE_WINDOW = 200_000
DEFAULT_OUTPUT_LIMIT = 16_000

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Prices(BaseModel):
    """US dollars for a million tokens. Cached tokens cost as much as other input unless priced here."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None

    def of(self, usage: Usage) -> float:
        """US dollars for this usage."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        fresh = max(usage.input - usage.cache_read - usage.cache_write, 0)
        cached = usage.cache_read * read + usage.cache_write * write
        return (fresh * self.input + cached + usage.output * self.output) / 1e6


class ModelSpec(BaseModel):
    """A model, named as `provider:name`, and how to call it."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    """The name of the variable that holds the key."""
    context_window: int | None = Field(default=None, gt=0)
    max_output_tokens: int | None = Field(default=None, gt=0)
    params: dict[str, JsonValue] = {}
    """Further fields of the request body."""
    prices: Prices | None = None
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)
    """Seconds for one attempt."""
    max_retries: int = Field(default=4, ge=0)
    check_tools: bool = True
    """Make sure that the endpoint makes tool calls before a run spends on it."""
    folder: Path | None = None
    """Where an `exchange:` model leaves its requests."""
    wait: bool = False
    """Whether an `exchange:` model waits for each reply, or leaves it to a later resume."""
    script: SkipJsonSchema[Any] = Field(default=None, exclude=True, repr=False)
    """Set by `scripted`."""

    @model_validator(mode="before")
    @classmethod
    def _endpoint_from_environment(cls, data: Any) -> Any:
        # The SDKs would read this variable unseen. Read here, it is part of the identity.
        if isinstance(data, dict) and "base_url" not in data:
            provider = str(data.get("model")).partition(":")[0]
            if provider in VENDORS and (url := os.environ.get(f"{provider.upper()}_BASE_URL")):
                return data | {"base_url": url}
        return data

    @field_validator("model")
    @classmethod
    def _has_provider(cls, model: str) -> str:
        provider, _, name = model.partition(":")
        if provider not in PROVIDERS or not name.strip():
            raise ValueError(f"{model!r} is not provider:name, where the provider is one of {', '.join(PROVIDERS)}")
        return f"{provider}:{name.strip()}"

    @field_validator("base_url")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url := url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an http:// or https:// address, such as http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError("is recorded, so it cannot hold a password or a query; name the key in api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_variable_name(cls, name: str | None) -> str | None:
        if name is not None and (not name.isidentifier() or (len(name) > 30 and not name.isupper())):
            raise ValueError("must be the name of an environment variable, not the key itself")
        return name

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.provider == "compatible" and not self.base_url:
            raise ValueError(f"{self.model} needs a base_url, such as http://127.0.0.1:8080/v1")
        if self.context_window and self.max_output_tokens and self.max_output_tokens >= self.context_window:
            raise ValueError("max_output_tokens must be less than context_window, which also holds the prompt")
        for name in self.params:
            if cause := _refused(self.provider, name):
                raise ValueError(f"params.{name}: {cause}")
        return self

    def __hash__(self) -> int:
        return hash((self.model, self.base_url))

    @property
    def provider(self) -> str:
        """The part of `model` before the colon."""
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        """The model's name at its provider."""
        return self.model.partition(":")[2]

    @property
    def window(self) -> int:
        """The tokens that a prompt and its reply may take together."""
        known = self.context_window or (self.provider in VENDORS and catalogue.window(self.provider, self.name))
        return known or (EXCHANGE_WINDOW if self.provider == "exchange" else DEFAULT_WINDOW)

    @property
    def output_limit(self) -> int:
        """The tokens to leave free for a reply."""
        return self.max_output_tokens or min(DEFAULT_OUTPUT_LIMIT, self.window // 4)

    def identity(self) -> dict[str, Any]:
        """Everything that can change a reply. `ModelSpec(**identity)` has the same identity, in any environment."""
        fields = {"model", "context_window", "max_output_tokens", "params"}
        return self.model_dump(mode="json", include=fields, exclude_defaults=True) | {"base_url": self.base_url}

    def price(self, usage: Usage) -> float | None:
        """US dollars for one call, or None when the price is unknown."""
        if self.prices:
            return self.prices.of(usage)
        return catalogue.price(self.provider, self.name, usage, self.params) if self.provider in VENDORS else None


def _refused(provider: str, name: str) -> str | None:
    """Why `name` cannot be passed through, if it cannot."""
    match name:
        case "temperature" | "top_p" | "top_k" if provider == "anthropic":
            return "Anthropic's API no longer takes sampling settings; output_config = { effort = ... } remains"
        case "reasoning_effort" if provider == "openai":
            return 'the Responses API takes reasoning = { effort = "..." }'
        case "reasoning_effort" | "effort" if provider == "anthropic":
            return 'the Messages API takes output_config = { effort = "..." }'
        case "seed" | "stop" | "frequency_penalty" | "presence_penalty" if provider in VENDORS:
            return f"this is a Chat Completions setting, which {provider}: models do not take"
        case "max_tokens" | "max_completion_tokens" | "max_output_tokens":
            return "set max_output_tokens beside params"
        case "timeout" | "max_retries" | "base_url":
            return f"set {name} beside params"
        case "extra_body":
            return "params is the request body already, so put these fields straight into it"
        case "api_key" | "headers" | "extra_headers" | "extra_query":
            return "params is the request body and is recorded; name the key's variable in api_key_env"
        case "model" | "messages" | "input" | "system" | "instructions" | "tools" | "response_format":
            return "the run sets this itself"
        case "stream" | "n" | "store" | "background" | "previous_response_id" | "conversation":
            return "each call gives one whole reply, and the provider keeps nothing"
    return None


def scripted(script: Script, name: str | None = None, **settings: Any) -> ModelSpec:
    """The spec of a model scripted in Python.

    Stored replies are keyed by `name`. By default it follows a list's items, or a function's position in its file
    and the constants that it closes over.
    """
    return ModelSpec(model=f"scripted:{name or _script_name(script)}", script=script, **settings)


def _script_name(script: Script) -> str:
    if not callable(script):
        return f"list-{digest(repr(script))[:12]}"
    if not inspect.isfunction(script):
        return type(script).__name__
    held = [*inspect.getclosurevars(script).nonlocals.values(), *(script.__defaults__ or ())]
    constants = [repr(value) for value in held if isinstance(value, str | int | float | AssistantMessage)]
    return f"{script.__name__.strip('<>')}-{digest([list(script.__code__.co_positions()), constants])[:12]}"
