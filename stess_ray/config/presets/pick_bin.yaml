# Pick a cube out of a bin with thin walls, and bring it to a goal beside the bin.
extends: pick
scene:
  obstacles:
    - {shape: box, name: bin floor, position: [0.5, -0.15, 0.0015], size: [0.246, 0.346, 0.003]}
    - {shape: box, name: near wall, position: [0.3785, -0.15, 0.06], size: [0.003, 0.346, 0.12]}
    - {shape: box, name: far wall, position: [0.6215, -0.15, 0.06], size: [0.003, 0.346, 0.12]}
    - {shape: box, name: left wall, position: [0.5, 0.0215, 0.06], size: [0.246, 0.003, 0.12]}
    - {shape: box, name: right wall, position: [0.5, -0.3215, 0.06], size: [0.246, 0.003, 0.12]}
task:
  start: [0.5, -0.15, 0.2]
  # As near to the walls as the hand fits, which is 21 cm wide.
  object_low: [0.44, -0.2, 0.02]
  object_high: [0.56, -0.1, 0.02]
  region_low: [0.35, 0.14, 0.02]
  region_high: [0.65, 0.34, 0.22]
filter:
  tasks:
    walls: {y: [-0.3, 0.4]}
learner: {updates_per_step: 2}
train: {steps: 20000, eval_every: 10000, min_evaluations: 5}
