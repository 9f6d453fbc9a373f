"""A model behind an HTTP API, called through its official SDK."""

import asyncio
import json
import os
import random
from dataclasses import replace
from typing import Any

from judges.messages import AssistantMessage
from judges.models.base import ModelError, Provenance, Reply, Request
from judges.models.estimates import was_truncated
from judges.models.failures import failure, retry_after
from judges.models.protocols import PROTOCOLS, read_reply
from judges.models.replies import settle
from judges.models.spec import VENDORS, ModelSpec

LONGEST_WAIT = 60
"""Seconds. A server that asks for more ends the call, which a resume makes again."""
RESENDS = 2
"""How often a request is sent again when the provider discards its own reply."""

_KEY_VARIABLES = {"anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "openai": ("OPENAI_API_KEY",)}


class RemoteModel:
    """Retries are made here: the SDKs would sleep for any Retry-After, retry a spent quota, and trust any 200."""

    provenance: Provenance = "live"

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._protocol = PROTOCOLS[spec.provider]
        self._client: Any = None
        self._sdk_error: type[Any] = Exception
        self._key = ""
        self._fatal: ModelError | None = None
        self._has_answered = False

    async def complete(self, request: Request) -> Reply:
        spec = self._spec
        # A server of unknown window may refuse a limit that the user never chose. A spending cap needs one.
        limit = spec.output_limit if spec.provider in VENDORS or spec.prices else spec.max_output_tokens
        reply = await self._send(request, limit)
        for _ in range(min(RESENDS, spec.max_retries)):
            # All the replies together stay within the one output limit.
            left = limit and limit - reply.usage.output
            if reply.stop != "invalid" or (left is not None and left <= 0):
                break
            again = await self._send(request, left)
            cost = None if reply.cost is None or again.cost is None else reply.cost + again.cost
            reply = replace(again, usage=reply.usage + again.usage, cost=cost)
        return reply

    async def _send(self, request: Request, limit: int | None) -> Reply:
        spec = self._spec
        body = self._protocol.write(request, spec.name, limit, spec.params)
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        retries = 0
        while not self._fatal:
            asked = None
            try:
                response = await self._post(content)
                asked = retry_after(response.headers) if response.status_code != 200 else None
                reply = settle(request, self._read(response, limit))
                self._has_answered = True
                if spec.base_url and was_truncated(request, reply.usage):
                    reply = Reply(AssistantMessage(), reply.usage, "overflow")
                return replace(reply, cost=spec.price(reply.usage))
            except ModelError as error:
                failed = error
            if asked and asked > LONGEST_WAIT and failed.kind == "transient":
                raise self._worded(failed, f" (the server asks for a wait of {asked:.0f} s)")
            if failed.kind == "fatal":
                self._fatal = failed
            elif failed.kind != "transient" or retries == spec.max_retries:
                raise self._worded(failed, f" (after {retries + 1} attempts)" if retries else "")
            else:
                await asyncio.sleep(pause_before_retry(retries, asked))
                retries += 1
        raise self._worded(self._fatal)

    async def close(self) -> None:
        if self._client:
            client, self._client = self._client, None
            await client.close()

    async def _post(self, content: bytes) -> Any:
        import aiohttp
        import httpx2

        self._client = self._client or self._connect()
        url = str(self._client.base_url).rstrip("/") + self._protocol.path  # The SDK is slow to join them itself.
        try:
            async with asyncio.timeout(self._spec.timeout):
                # `create` would walk the whole history by its type hints, and build a model of the reply.
                return await self._client.post(url, cast_to=httpx2.Response, content=content)
        except TimeoutError:
            raise ModelError("transient", f"no reply in {self._spec.timeout:g} s") from None
        except (self._sdk_error, aiohttp.ClientError, httpx2.HTTPError) as error:
            if (response := getattr(error, "response", None)) is not None:
                return response
            cause = error.__cause__ or error
            raise ModelError("transient", f"the connection to {self._client.base_url} failed: {cause}") from None

    def _read(self, response: Any, limit: int | None) -> Reply:
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            body = response.text
        if not response.is_success:
            raise failure(response.status_code, body, self._spec.params, has_answered=self._has_answered)
        reply = read_reply(self._protocol, body, self._spec.name)
        # llama-server's Responses endpoint calls a reply complete even when the limit cut it.
        cut = self._spec.provider == "openai" and reply.stop == "end" and reply.usage.output == limit
        return replace(reply, stop="length") if cut else reply

    def _worded(self, error: ModelError, note: str = "") -> ModelError:
        text = without_key(str(error), self._key)
        return ModelError(error.kind, f"{self._spec.model}: {text[:600]}{note}")

    def _connect(self) -> Any:
        import httpx2

        spec = self._spec
        self._key = find_key(spec)
        # Given no key, an SDK would look for the vendor's.
        options: dict[str, Any] = {
            "api_key": self._key or "none",
            "max_retries": 0,
            "timeout": httpx2.Timeout(None, connect=30),
        }
        if spec.provider == "anthropic":
            import anthropic

            self._sdk_error = anthropic.APIError
            root = spec.base_url and spec.base_url.removesuffix("/v1")
            return anthropic.AsyncAnthropic(base_url=root, http_client=anthropic.DefaultAioHttpClient(), **options)

        import openai

        class Compatible(openai.AsyncOpenAI):
            @property
            def default_headers(self) -> dict[str, Any]:
                """Without the organisation, project and custom headers that the environment holds for OpenAI."""
                return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "agent-judges"}

        self._sdk_error = openai.APIError
        client = Compatible if spec.provider == "compatible" else openai.AsyncOpenAI
        return client(base_url=spec.base_url, admin_api_key="", http_client=openai.DefaultAioHttpClient(), **options)


def pause_before_retry(retries: int, asked: float | None) -> float:
    """Seconds: as many as the server asked for, or else more with each retry."""
    pause = min(0.5 * 2 ** min(retries, 5), 8) if asked is None else asked
    return float(pause * random.uniform(1, 1.25))


def without_key(text: str, key: str) -> str:
    """Servers quote a key that they refuse."""
    return text.replace(key, "[key]") if len(key) > 3 else text


def find_key(spec: ModelSpec) -> str:
    """From the environment. A server of the user's own may need none."""
    names = (spec.api_key_env,) if spec.api_key_env else _KEY_VARIABLES.get(spec.provider, ())
    for name in names:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise ModelError("fatal", f"{name} holds characters that no key has")
            return key
    if spec.api_key_env or not spec.base_url:
        raise ModelError("fatal", f"no key: set {names[0]}")
    return ""
