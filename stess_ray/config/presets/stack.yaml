# Set one cube on another and let go of it.
extends: pick
scene:
  objects:
    - {shape: box, name: cube, size: [0.04, 0.04, 0.04], mass: 0.1}
    - {shape: box, name: base, size: [0.04, 0.04, 0.04], mass: 0.1}
task: {type: stack, tolerance: 0.015, max_steps: 70, start: [0.5, 0, 0.12]}
filter:
  tasks:
    walls: {z: [0, 0.15]}
train: {steps: 30000, eval_every: 10000, min_evaluations: 6}
