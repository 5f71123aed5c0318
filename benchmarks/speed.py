"""Time stess_ray beside its peers, for docs/speed.md. Figures are medians, with their quartiles.

python benchmarks/speed.py [ROW ...] [--seed 300]
"""

import argparse
import os
import subprocess
import sys
from importlib import import_module

ROWS = (
    *("filter", "scaling", "surfaces", "tick", "update", "pendulum", "pocket", "collection"),
    *("calls", "starts", "commands", "verify"),
)
FIRST_SEED = 300  # both sides were tuned on seeds below 100

_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"all of {', '.join(ROWS)}")
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is named {unknown.pop()!r}; choose from {', '.join(ROWS)}")
    os.environ.update(_ONE_THREAD)

    if len(options.rows) == 1:
        row = import_module(f"rows.{options.rows[0]}")
        print(row.__doc__.splitlines()[0], flush=True)
        return row.run(options.seed)
    # A process each, as the peers' global settings must not reach each other.
    command = [sys.executable, __file__, "--seed", str(options.seed)]
    return max(subprocess.run([*command, row]).returncode for row in options.rows or ROWS)


if __name__ == "__main__":
    sys.exit(main())
