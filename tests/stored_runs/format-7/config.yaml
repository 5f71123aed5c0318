seed: 0
recipe: default
gymnasium: null
robot:
  model: panda
  urdf: null
  srdf: null
  tool: hand
  tip:
    link: null
    offset: [0.0, 0.0, 0.0]
  base_position: [0.0, 0.0, 0.0]
  base_yaw: 0.0
  home: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]
  max_velocity: null
  max_acceleration: null
  max_jerk: null
  max_torque: null
  max_speed: null
  max_spin: null
  attached: []
scene:
  table_height: 0.0
  file: null
  offset: [0.0, 0.0, 0.0]
  obstacles:
  - shape: mesh
    name: ring
    position: [0.5, 0.2, 0.04]
    quat_xyzw: [0.0, 0.0, 0.2474039592545229, 0.9689124217106447]
    file: '/home/ada/cell/ring.stl'
    scale: [0.001, 0.001, 0.001]
    geometry: {stored: geometry/b6d885cac895451ba682cb78.npz, made_from: eff53cf80c4c}
  - shape: points
    name: scan
    position: [0.0, 0.0, 0.0]
    quat_xyzw: [0.0, 0.0, 0.0, 1.0]
    file: '/home/ada/cell/scan.pcd'
    scale: [1.0, 1.0, 1.0]
    geometry:
      stored: geometry/5df1bb0ca03c03535c7a653e.npz
      made_from: '03b416579bff'
    radius: 0.004
    joints: null
  objects: []
task:
  type: reach
  parameters: {}
  control: tip
  axes: xyz
  max_speed: 0.5
  max_spin: 1.5
  max_steps: 20
  ticks_per_step: 22
  start: [0.4, 0.1, 0.3]
  goal: [0.5, -0.1, 0.15]
  region_low: [0.2, -0.45, 0.03]
  region_high: [0.75, 0.45, 0.7]
  start_low: null
  start_high: null
  object_low: null
  object_high: null
  raised_goals: 0.7
  tolerance: 0.02
  orientation: null
  orientation_spread: 1.0
  angle_tolerance: 0.15
  arrival_speed: null
  observe_joints: false
  reward: shaped
  goal_reward: 500.0
  contact_penalty: 500.0
filter:
  solver: daqp
  margin: 0.005
  tracking_error: null
  delay: 0.02
  tasks:
    joint_limits: {type: joint_limits, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      velocity_share: 0.97, acceleration_share: 0.95, torque_share: 0.9, max_jerk: 400.0}
    obstacles: {type: obstacles, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    self_collision: {type: self_collision, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    action: {type: action, enabled: true, priority: 4, kd: 1000.0, max_acceleration: 4.0}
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
      x: [0.2, 0.75]
      y: [-0.45, 0.45]
      z: [0.03, 0.7]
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
      positions: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]
simulation:
  delay: [0.0, 0.0]
  position_noise: [0.0, 0.0]
  velocity_noise: [0.0, 0.0]
  friction: [0.0, 0.0]
  mass_error: [0.0, 0.0]
train: {episodes: 2, steps: null, eval_every: 1, eval_episodes: 1, checkpoint_seconds: 60.0,
  start_from: null}
learner:
  algorithm: naf
  device: auto
  hidden: [16]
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
  updates_per_step: 0.5
  weight_decay: 0.0
  symmetry: true
replay: {capacity: 1000000, reward: progress, reward_scale: 0.3, hindsight: 0.4, moved: 0.0,
  demonstrations: null}
exploration: {strategy: constrained, scale: 0.4, final_scale: 0.4, decay_episodes: 30,
  theta: 0.15, sigma: 0.527, drift_episodes: null, random_actions: 0.0, approach: 0.0,
  detours: 0.0}
ray: {actors: 0, address: local, job: null, cpus_per_actor: null, wait_seconds: 120.0}
franka: {speed: 1.0, ramp_seconds: 30.0, reset_speed: 0.5, tracking_tolerance: 0.005,
  lead: 0.04, timeout: 0.1, recoveries: 0}
