import subprocess
import time

import notes


def execute(input, ctx):
    notes.begin(input, ctx)
    if input["does"] == "slow":
        time.sleep(0.3)
    elif input["does"] == "hang":
        subprocess.run(notes.GRANDCHILDREN)
    return notes.finish(input, ctx)
