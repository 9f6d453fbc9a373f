import asyncio

import pytest

from judges.recording import admission


@pytest.mark.parametrize(("hold", "started"), [(60, 4), (0.001, 10)])
def test_few_commands_start_at_once_and_long_ones_give_way(monkeypatch, hold, started):
    monkeypatch.setattr(admission, "cores", lambda: 2)
    monkeypatch.setattr(admission, "HOLD_SECONDS", hold)

    async def main():
        gate, running, finish = admission.Admission(), [], asyncio.Event()

        async def command():
            async with gate.admitted():
                running.append(1)
                await finish.wait()

        commands = asyncio.gather(*(command() for _ in range(10)))
        for _ in range(20):
            await asyncio.sleep(0.005)
        assert len(running) == started
        finish.set()
        await commands
        assert len(running) == 10

    asyncio.run(main())
