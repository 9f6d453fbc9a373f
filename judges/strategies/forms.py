"""Reading a verdict's fields out of a model's reply. Every judge's replies are read here."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from judges.errors import explain
from judges.judge import UnusableReply
from judges.models.replies import without_thinking

WHOLE_FENCE = re.compile(r"```\w*\s*(.*)```", re.DOTALL)
OBJECT_START = re.compile(r'\{\s*"')
TRAILING_COMMA = re.compile(r",(?=\s*[}\]][ }\]]*,?$)", re.MULTILINE)
END_OF_THINKING = re.compile(r"^</think>", re.MULTILINE)
"""Some chat templates open the reasoning themselves, so that only its end is in the reply."""
REMARKS = ("reason", "summary", "confidence")
ONLY_MARKUP = re.compile(r"(?:[\s`*.]|</\w+>)*")


class Form(BaseModel):
    """The fields of a bundled judge's reply."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_asides(cls, given: Any) -> Any:
        """Drop nulls and added remarks. An unknown true or false stays an error: it may be a misspelt decision."""
        if not isinstance(given, dict):
            return given
        fields = _without_repeats([(key.lower(), value) for key, value in given.items() if value is not None])
        return {key: value for key, value in fields.items() if key in cls.model_fields or isinstance(value, bool)}


F = TypeVar("F", bound=BaseModel)


@cache
def strict_schema(form: type[BaseModel]) -> dict[str, Any]:
    """The form's schema as providers' strict modes want it: every field required, none other allowed."""
    schema = form.model_json_schema()
    for node in (schema, *schema.get("$defs", {}).values()):
        node.pop("title", None)
        if "properties" in node:
            node |= {"required": list(node["properties"]), "additionalProperties": False}
            for field in node["properties"].values():
                field.pop("title", None)
                field.pop("default", None)
    return schema


def parse(text: str, form: type[F], shown: str = "") -> F:
    """Fill `form` from a reply. `shown` is the evidence that the model had, and so may quote."""
    try:
        value = _own_verdict(text, form, shown)
        return form.model_validate_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"), strict=True)
    except ValidationError as error:
        raise UnusableReply(str(explain(error, "the reply")), text) from error
    except (ValueError, RecursionError) as error:
        raise UnusableReply(f"the reply cannot be read: {error}", text) from error


def _own_verdict(text: str, form: type[BaseModel], shown: str) -> dict[str, Any]:
    """The one verdict in the reply that is not taken from the evidence."""
    required = {field.alias or name for name, field in form.model_fields.items() if field.is_required()}
    if (whole := _whole_object(text)) is not None:
        # A bare decision, or one in a user's own form, may match an example in the prompt without being a copy.
        has_words = issubclass(form, Form) and any(isinstance(part, str) and part for part in whole.values())
        if has_words and _is_quoted(whole, required, _letters(shown)):
            raise ValueError("it repeats a verdict that is in the evidence")
        return whole
    text = TRAILING_COMMA.sub("", END_OF_THINKING.split(without_thinking(text), maxsplit=1)[-1])
    evidence = _letters(shown)
    found = [
        (value, set_apart)
        for value, set_apart in _objects(text)
        if required <= {*value, *map(str.lower, value)} and not _is_quoted(value, required, evidence)
    ]
    if any(value != found[0][0] for value, _ in found):
        raise ValueError("it holds verdicts that differ")
    if not any(set_apart for _, set_apart in found):
        raise ValueError("it holds no JSON verdict of its own")
    return found[0][0]


def _whole_object(text: str) -> dict[str, Any] | None:
    """The reply's value, if all of it is JSON, bare or in one fence."""
    fenced = WHOLE_FENCE.fullmatch(text.strip())
    try:
        value = _decoder().decode(fenced[1] if fenced else text)
    except json.JSONDecodeError:
        return None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)


def _objects(text: str) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each outermost JSON object, and whether it is set apart: it ends its line, and is in no block quote."""
    position = 0
    while start := OBJECT_START.search(text, position):
        try:
            value, position = _decoder().raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end())
            continue
        before = text[text.rfind("\n", 0, start.start()) + 1 : start.start()]
        after = text[position:].partition("\n")[0]
        yield value, not before.lstrip().startswith(">") and bool(ONLY_MARKUP.fullmatch(after))


def _is_quoted(value: dict[str, Any], required: set[str], evidence: str) -> bool:
    """Whether the evidence holds its decision and its words, in any order, spacing or escaping."""
    telling = [(key, part) for key, part in value.items() if key.lower() in required or isinstance(part, str)]
    return all(_letters(json.dumps(pair, ensure_ascii=False)) in evidence for pair in telling)


def _letters(text: str) -> str:
    return re.sub(r"\\+[nt]|&lt;|[\W_]", "", text.lower())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object's fields. Only a remark may be given twice with two values, since it decides nothing."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key not in fields:
            fields[key] = value
        elif fields[key] != value and key not in REMARKS:
            raise ValueError(f"{key} is given twice")
    return fields
