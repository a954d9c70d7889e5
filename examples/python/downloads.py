"""Marks in asyncio code: six simulated downloads that share two connections.

    python downloads.py
    traceglass view downloads.tgr

Each task has a track. The later ones spend longer in "wait for a connection" than in "transfer".
"""

import asyncio

import traceglass as tg


@tg.span("transfer")
async def transfer(kilobytes):
    await asyncio.sleep(kilobytes / 5000)


async def download(connections, name, kilobytes):
    with tg.span("download", file=name, kilobytes=kilobytes):
        with tg.span("wait for a connection"):
            await connections.acquire()
        try:
            await transfer(kilobytes)
        finally:
            connections.release()
        tg.instant("saved", file=name)


async def main():
    connections = asyncio.Semaphore(2)
    sizes = {f"photo{number}.jpg": 100 + 40 * number for number in range(6)}
    tasks = [asyncio.create_task(download(connections, *job), name=job[0]) for job in sizes.items()]
    for left, task in enumerate(asyncio.as_completed(tasks), -len(tasks)):
        tg.counter("downloads left", abs(left))
        await task
    tg.counter("downloads left", 0)


if __name__ == "__main__":
    with tg.record("downloads.tgr"):
        asyncio.run(main())
