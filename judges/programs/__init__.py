"""Agent programs: how each is found, started, resumed and read. `Program` is the base of another one."""

from judges.programs.base import Ended, Files, GoalReport, Installation, Invocation, Outcome, Pipe, Program, Stage

__all__ = ["Ended", "Files", "GoalReport", "Installation", "Invocation", "Outcome", "Pipe", "Program", "Stage"]
