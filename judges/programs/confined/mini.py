"""Runs `mini`, which cannot resume by itself. Standard input has the task, and the messages that follow it."""

import importlib
import json
import os
import site
import sys
from typing import Any

site.addsitedir(sys.argv.pop(1))
# The agent's commands get the task's own search path back.
if search_path := os.environ.pop("LD_LIBRARY_PATH").partition(":")[2]:
    os.environ["LD_LIBRARY_PATH"] = search_path

if "--version" in sys.argv:
    print("mini-swe-agent", importlib.import_module("importlib.metadata").version("mini-swe-agent"))
    sys.exit()

orders = json.load(sys.stdin)
Agent: Any = importlib.import_module("minisweagent.agents.interactive").InteractiveAgent


class Resuming(Agent):  # type: ignore[misc]
    def step(self) -> Any:
        self.messages.extend(orders.pop("later", ()))
        return super().step()


arguments = [*sys.argv[1:], "--agent-class", "__main__.Resuming", "--task", orders["task"]]
importlib.import_module("minisweagent.run.mini").app(arguments)
