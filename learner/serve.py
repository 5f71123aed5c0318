"""Serves the learner and the replay of a named job, for actors to join (docs/cluster.md).

python learner/serve.py cylinders --job lab
"""

import sys

from stess_ray.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "serve")
    main()
