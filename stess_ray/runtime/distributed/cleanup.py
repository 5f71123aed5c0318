"""A script that clears a private Ray away once its input ends, as it also does after `kill -9`.

Ray's agents outlive a sudden end by a minute, and nothing of Ray's removes its folder.
"""

import shutil
import sys
from contextlib import suppress

import psutil

if __name__ == "__main__":
    home = sys.argv[1]
    sys.stdin.read(1)
    # Only that Ray's processes have this home. One of them may be starting another.
    while ours := [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("HOME") == home
    ]:
        for process in ours:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    shutil.rmtree(home, ignore_errors=True)
