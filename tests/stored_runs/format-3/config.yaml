seed: 0
recipe: default
gymnasium: null
robot:
  tool: rod
  base_position: [0.0, 0.425, 0.7]
  base_yaw: -1.5707963267948966
  home: [0.028, -1.068, 0.016, -3.057, 0.016, 1.989, 0.84]
scene:
  table_height: 0.7
  file: null
  offset: [0.0, 0.0, 0.0]
  obstacles:
  - shape: cylinder
    name: null
    position: [-0.1, 0.1, 0.8]
    quat_xyzw: [0.0, 0.0, 0.0, 1.0]
    radius: 0.02
    length: 0.2
  - shape: cylinder
    name: null
    position: [-0.25, 0.0, 0.8]
    quat_xyzw: [0.0, 0.0, 0.0, 1.0]
    radius: 0.03
    length: 0.2
  - shape: cylinder
    name: null
    position: [-0.15, -0.13, 0.8]
    quat_xyzw: [0.0, 0.0, 0.0, 1.0]
    radius: 0.035
    length: 0.2
task:
  axes: xy
  max_speed: 0.05
  max_steps: 20
  ticks_per_step: 22
  start: [0.01, 0.19, 0.77]
  goal: [-0.3, -0.13, 0.77]
  region_low: [-0.34, -0.21, 0.77]
  region_high: [0.09, 0.17, 0.77]
  tolerance: 0.02
  reward: shaped
  goal_reward: 500.0
  contact_penalty: 500.0
filter:
  solver: daqp
  margin: 0.005
  tasks:
    joint_limits: {type: joint_limits, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      velocity_share: 0.97, acceleration_share: 0.95}
    obstacles: {type: obstacles, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    self_collision: {type: self_collision, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    action: {type: action, enabled: true, priority: 4, kd: 1000.0, max_acceleration: 4.0}
    plane:
      type: projection
      enabled: true
      kp: 1000.0
      kd: 100.0
      max_error: 0.02
      priority: 2
      link: tip
      offset: [0.0, 0.0, 0.0]
      onto: plane
      origin: [0.0, 0.0, 0.77]
      direction: [0.0, 0.0, 1.0]
      relation: '='
      distance: 0.0
    vertical:
      type: alignment
      enabled: true
      kp: 400.0
      kd: 150.0
      max_error: 0.2
      priority: 2
      link: tip
      axis: [0.0, 0.0, 1.0]
      direction: [0.0, 0.0, -1.0]
      relation: '='
      angle: 0.0
    walls:
      type: walls
      enabled: true
      kp: 100.0
      kd: 30.0
      max_error: 0.02
      priority: 3
      link: tip
      offset: [0.0, 0.0, 0.0]
      x: [-0.4, 0.1]
      y: [-0.3, 0.2]
      z: null
    elbow:
      type: joint_pose
      enabled: true
      kp: 100.0
      kd: 30.0
      max_error: 0.2
      priority: 3
      positions:
        '4': -0.7
      relation: '<'
    posture:
      type: posture
      enabled: true
      kp: 16.0
      kd: 10.0
      max_error: 0.3
      positions: [0.0, -1.17, 0.003, -2.89, 0.0, 1.82, 0.84]
train: {episodes: 2, steps: null, eval_every: 1, min_evaluations: 20, eval_episodes: 1,
  checkpoint_seconds: 60.0, start_from: null}
learner:
  device: auto
  hidden: [8]
  activation: relu
  inputs: [tip, offset]
  batch_norm: false
  squash_mu: false
  mu_penalty: 0.1
  min_diagonal: 0.15
  batch_size: 16
  learning_rate: 0.002
  final_learning_rate: 0.1
  gamma: 0.9
  tau: 0.05
  policy_tau: 0.03
  max_gradient_norm: null
  updates_per_step: 2.0
replay: {capacity: 1000000, reward: progress, reward_scale: 0.3, hindsight: 0.4}
exploration: {strategy: constrained, scale: 0.4, final_scale: 0.4, decay_episodes: 30,
  theta: 0.15, sigma: 0.527}
ray: {actors: 0, address: local, job: null, cpus_per_actor: null, wait_seconds: 120.0}
franka: {speed: 1.0, ramp_seconds: 30.0, reset_speed: 0.5, tracking_tolerance: 0.005,
  lead: 0.04, timeout: 0.1, recoveries: 0}
