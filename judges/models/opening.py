"""From a model's settings to a model that works."""

import pkgutil

from judges.errors import UserError
from judges.messages import UserMessage
from judges.models.base import Model, ModelError, Reply, Request, ToolSpec
from judges.models.exchange.model import ExchangeModel
from judges.models.protocols import PROTOCOLS
from judges.models.remote import RemoteModel
from judges.models.scripts import Script, ScriptedModel
from judges.models.spec import ModelSpec

_PROBES = (
    "Call the bash tool with the command `echo ready`.",
    "Use the bash tool to list the files in the current folder.",
    "What is today's date? Run `date` with the bash tool to find out.",
    "Run `pwd` now. Reply with a call to the bash tool and nothing else.",
)


def open_model(spec: ModelSpec) -> Model:
    """Nothing is loaded or contacted, and no key is needed, until the first call."""
    if spec.provider == "scripted":
        return ScriptedModel(_script(spec), spec.price)
    return ExchangeModel(spec) if spec.provider == "exchange" else RemoteModel(spec)


def _script(spec: ModelSpec) -> Script:
    try:
        script: Script = pkgutil.resolve_name(spec.name) if spec.script is None else spec.script
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"{spec.model}: expected scripted:module:function ({error})") from error
    if not (callable(script) or isinstance(script, list | tuple)):
        raise UserError(f"{spec.model}: a script is a function or a list of replies")
    return script


async def check_tool_calls(spec: ModelSpec, model: Model) -> None:
    """Refuse an endpoint that leaves tool calls as text, which would pass for an agent that stopped."""
    if not spec.check_tools or spec.provider not in PROTOCOLS:
        return
    properties = {"command": {"type": "string"}}
    tool = ToolSpec("bash", "Run a command.", {"type": "object", "properties": properties, "required": ["command"]})
    replies: list[Reply] = []
    failures = 0
    for probe in _PROBES:
        try:
            reply = await model.complete(Request("You work by calling tools.", (UserMessage(probe),), (tool,)))
        except ModelError as error:
            failures += 1
            if error.kind == "fatal" or (failures == 2 and not replies):
                raise UserError(str(error)) from error
            continue
        if reply.message.calls:
            return
        replies.append(reply)
    cut = all(reply.stop == "length" for reply in replies)
    advice = "Raise max_output_tokens" if cut else "Check the server's tool-call parser and chat template"
    raise UserError(
        f"{spec.model} made no tool call in {len(_PROBES)} requests for one; it last said "
        f"{replies[-1].message.text[:200]!r}. {advice}, or set check_tools = false."
    )
