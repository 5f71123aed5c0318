"""Trains on a running Ray cluster (docs/cluster.md). It is `stess serve` with actors of its own.

ray submit cluster/lab.yaml cluster/train.py -- cylinders ray.actors=8 --out runs/first
ray job submit --working-dir . -- python cluster/train.py configs/own_scene.yaml
"""

import sys

from stess_ray.cli import main

if __name__ == "__main__":
    # Ray deletes a job's working folder, so runs go under the home folder.
    sys.argv[1:1] = ["serve", "--default-actors", "3", "--under", "~"]
    main()
