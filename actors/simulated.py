"""Adds one simulated actor to a running job. Ctrl-C leaves it (docs/cluster.md).

python actors/simulated.py cylinders --job lab
"""

import sys

from stess_ray.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "join")
    main()
