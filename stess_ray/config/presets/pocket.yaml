# Any start and any goal around a U, which a straight line cannot leave.
extends: free
scene:
  obstacles:
    - {shape: box, name: back, position: [-0.15, -0.04, 0.8], size: [0.22, 0.02, 0.2]}
    - {shape: box, name: left, position: [-0.25, 0.01, 0.8], size: [0.02, 0.12, 0.2]}
    - {shape: box, name: right, position: [-0.05, 0.01, 0.8], size: [0.02, 0.12, 0.2]}
task: {max_speed: 0.2, max_steps: 100, start: random, goal: random}
train: {steps: 30000, eval_every: 500, min_evaluations: 20, eval_episodes: 50}
