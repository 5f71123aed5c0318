# The task in own_task.py, for a Panda that carries a lamp between two posts.
robot:
  attached:
    - {shape: cylinder, name: lamp, link: tip, position: [0, 0, 0.04], radius: 0.025, length: 0.06}
scene:
  obstacles:
    - {shape: cylinder, name: left, position: [0.4, 0.22, 0.3], radius: 0.03, length: 0.6}
    - {shape: cylinder, name: right, position: [0.4, -0.22, 0.3], radius: 0.03, length: 0.6}
task:
  type: own_task.py:AimLamp
  parameters: {tolerance: 0.03}
  control: pose
  max_speed: 0.25
  max_spin: 0.8
  max_steps: 50
  start: random
  region_low: [0.25, -0.15, 0.3]
  region_high: [0.55, 0.15, 0.55]
filter:
  tasks:
    downward: {type: alignment, priority: 2, direction: [0, 0, -1], relation: "<", angle: 1.2}
train: {steps: 12000, eval_every: 200, min_evaluations: 10, eval_episodes: 50}
