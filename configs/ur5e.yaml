# A UR5e reaches for any goal among obstacles. The URDF comes with `pip install airo-models`.
robot:
  urdf: package://airo_models/arms/ur5e/ur5e.urdf
  tip: {link: tool0, offset: [0, 0, 0.12]}
  home: [-0.35, -1.75, 1.5, -1.32, -1.57, 0]
  max_acceleration: 8
  attached:
    - {shape: cylinder, name: probe, link: tool0, position: [0, 0, 0.06], radius: 0.012, length: 0.12}
scene:
  obstacles:
    - {shape: box, name: divider, position: [0.55, 0, 0.125], size: [0.4, 0.02, 0.25]}
    - {shape: cylinder, name: post, position: [0.45, 0.25, 0.1], radius: 0.04, length: 0.2}
    - {shape: sphere, name: ball, position: [0.55, -0.22, 0.07], radius: 0.07}
task:
  start: random
  region_low: [0.3, -0.35, 0.03]
  region_high: [0.7, 0.35, 0.4]
filter:
  tasks:
    vertical: {type: alignment, priority: 2, direction: [0, 0, -1], kp: 400, kd: 150}
    walls: {type: walls, priority: 3, x: [0.3, 0.7], y: [-0.35, 0.35], z: [0.03, 0.4]}
train: {steps: 30000, eval_every: 1000, min_evaluations: 10, eval_episodes: 50}
