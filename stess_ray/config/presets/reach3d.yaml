# Any goal in 3D for the Franka hand.
# It starts above an H of walls, which most low goals lie behind.
robot: {tool: hand}
scene:
  table_height: 0
  obstacles:
    - {shape: box, name: left, position: [0.5, 0.12, 0.235], size: [0.56, 0.02, 0.47]}
    - {shape: box, name: right, position: [0.5, -0.12, 0.235], size: [0.56, 0.02, 0.47]}
    - {shape: box, name: across, position: [0.42, 0, 0.235], size: [0.02, 0.22, 0.47]}
task:
  axes: xyz
  max_speed: 0.5
  max_steps: 100
  start: home
  goal: random
  region_low: [0.2, -0.45, 0.03]
  region_high: [0.75, 0.45, 0.7]
filter:
  tasks:
    joint_limits: {type: joint_limits}
    obstacles: {type: obstacles, priority: 1}
    self_collision: {type: self_collision, priority: 1}
    vertical: {type: alignment, priority: 2, direction: [0, 0, -1], kp: 400, kd: 150}
    walls: {type: walls, priority: 3, x: [0.2, 0.75], y: [-0.45, 0.45], z: [0.03, 0.7]}
    # The arm is straight, and singular, with joint 4 at -0.467.
    elbow: {type: joint_pose, priority: 3, positions: {4: -0.7}, relation: "<"}
    action: {type: action, priority: 4}
    posture: {type: posture, positions: [0, -0.785, 0, -2.356, 0, 1.571, 0.785]}
train: {steps: 150000, eval_every: 1000, min_evaluations: 20, eval_episodes: 50}
