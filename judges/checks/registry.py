"""From the name in a task file to an evaluator."""

import inspect
import pkgutil

from judges.checks.evaluator import Evaluator
from judges.errors import UserError
from judges.fingerprints import code_digest, import_path
from judges.tasks import Check
from judges.tasks.files import parse

BUILT_IN = {
    "pytest": "judges.checks.python:PytestCheck",
    "python": "judges.checks.python:FunctionCheck",
    "process": "judges.checks.process:ProcessCheck",
    "junit": "judges.checks.junit:JUnitCheck",
    "reward": "judges.checks.reward:RewardCheck",
    "swebench": "judges.checks.swebench:SweBenchCheck",
    "report_consistency": "judges.checks.consistency:ReportConsistency",
    "requirement_mapping": "judges.checks.mapping:RequirementMapping",
}


def evaluator_for(check: Check, source: object) -> Evaluator:
    """The evaluator that `check` names, with its keys. Errors name `source`."""
    name = check.evaluator
    path = name if ":" in name else BUILT_IN.get("_".join(name.lower().replace("-", " ").split()))
    if path is None:
        raise UserError(f'{source}: unknown evaluator {name!r}; use {", ".join(BUILT_IN)} or "module:Class"')
    try:
        kind = pkgutil.resolve_name(path)
    except Exception as error:  # Importing runs the user's module, which can raise anything.
        raise UserError(f"{source}: cannot import the evaluator {name!r}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, Evaluator)) or inspect.isabstract(kind):
        raise UserError(f"{source}: {name} must subclass judges.checks.evaluator.Evaluator and define evaluate")
    if not isinstance(getattr(kind, "version", None), str):
        raise UserError(f'{source}: {name} needs a version, such as version = "1"')
    return parse(kind, check.options | {"timeout": check.timeout}, source)


def is_bundled(evaluator: Evaluator) -> bool:
    """Whether it is one of ours, and not a user's."""
    return import_path(type(evaluator)) in BUILT_IN.values()


def version_of(evaluator: Evaluator) -> str:
    """A user's version also covers the class's source, so that a forgotten increment cannot mix results."""
    kind = type(evaluator)
    return kind.version if is_bundled(evaluator) else f"{kind.version}+{code_digest(kind)[:12]}"
