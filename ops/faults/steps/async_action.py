import asyncio

import notes


async def execute(input, ctx):
    notes.begin(input, ctx)
    if input["does"] == "slow":
        await asyncio.sleep(0.3)
    elif input["does"] == "hang":
        await (await asyncio.create_subprocess_exec(*notes.GRANDCHILDREN)).wait()
    return notes.finish(input, ctx)
