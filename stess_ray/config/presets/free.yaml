# The thesis's rig without obstacles (5.7.1): a rod held upright, its tip on a plane between walls.
robot:
  tool: rod
  base_position: [0, 0.425, 0.7]
  base_yaw: -1.5707963267948966
  home: [0.028, -1.068, 0.016, -3.057, 0.016, 1.989, 0.84]
scene: {table_height: 0.7}
task:
  axes: xy
  max_speed: 0.05
  max_steps: 300
  start: [0.01, 0.19, 0.77]
  goal: [-0.30, -0.13, 0.77]
  region_low: [-0.34, -0.21, 0.77]
  region_high: [0.09, 0.17, 0.77]
filter:
  tasks:
    joint_limits: {type: joint_limits}
    obstacles: {type: obstacles, priority: 1}
    self_collision: {type: self_collision, priority: 1}
    plane: {type: projection, priority: 2, onto: plane, origin: [0, 0, 0.77], kp: 1000, kd: 100}
    vertical: {type: alignment, priority: 2, direction: [0, 0, -1], kp: 400, kd: 150}
    walls: {type: walls, priority: 3, x: [-0.4, 0.1], y: [-0.3, 0.2]}
    # The arm is straight, and singular, with joint 4 at -0.467.
    elbow: {type: joint_pose, priority: 3, positions: {4: -0.7}, relation: "<"}
    action: {type: action, priority: 4}
    posture: {type: posture, positions: [0, -1.17, 0.003, -2.89, 0, 1.82, 0.84]}
train: {episodes: 30, eval_every: 1, eval_episodes: 1}
