# Grasp a cube and bring it to a goal. 70% of the goals are up to 20 cm above the table.
extends: push
robot: {tool: gripper}
task:
  type: pick
  region_high: [0.65, 0.15, 0.22]
filter:
  tasks:
    walls: {z: [0, 0.28]}
train: {steps: 15000, eval_every: 10000, min_evaluations: 6}
