# Push a cube to a goal with the closed hand. Both lie anywhere in a 30 cm square on the table.
robot: {tool: hand}
scene:
  table_height: 0
  objects:
    - {shape: box, name: cube, size: [0.04, 0.04, 0.04], mass: 0.1}
task:
  type: push
  max_speed: 0.5
  max_steps: 50
  start: [0.5, 0, 0.1]
  region_low: [0.35, -0.15, 0.02]
  region_high: [0.65, 0.15, 0.02]
  tolerance: 0.05
filter:
  tasks:
    joint_limits: {type: joint_limits}
    # Stiffer than the defaults, as the work is always within centimetres of the table.
    obstacles: {type: obstacles, priority: 1, kp: 400, kd: 40}
    self_collision: {type: self_collision, priority: 1}
    vertical: {type: orientation, priority: 2, quat_xyzw: [1, 0, 0, 0], kp: 400, kd: 150}
    walls: {type: walls, priority: 3, x: [0.25, 0.75], y: [-0.25, 0.25], z: [0, 0.12], kp: 400, kd: 40}
    action: {type: action, priority: 4}
    posture: {type: posture, positions: [0, 0.2, 0, -2.4, 0, 2.6, 0.785]}
train: {steps: 8000, eval_every: 10000, min_evaluations: 8, eval_episodes: 50}
