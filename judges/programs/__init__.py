"""Agent programs: how each is found, started, resumed and read. `Program` is the base of another one."""

from judges.programs.base import Ended, Files, GoalReport, Installation, Invocation, Pipe, Program, Stage, TurnResult

__all__ = ["Ended", "Files", "GoalReport", "Installation", "Invocation", "Pipe", "Program", "Stage", "TurnResult"]
