"""The agent, as a judge that waits for its background commands may handle it."""

from dataclasses import dataclass

from judges.agents.worker import Worker
from judges.digests import digest


@dataclass
class BusyWorker:
    worker: Worker
    episode: str
    round: int
    waits: int = 0

    @property
    def background(self) -> tuple[str, ...]:
        return self.worker.checkpoint.background

    async def wait(self, seconds: float) -> None:
        self.waits += 1
        await self.worker.wait_for_background(seconds, digest([self._key]))

    async def check_in(self) -> None:
        prompt = self.worker.context.agent.prompt("agent_check_in", commands=self.background)
        await self.worker.turn(prompt, self._key)

    @property
    def _key(self) -> str:
        return digest([self.episode, self.round, "check-in", self.waits - 1])
