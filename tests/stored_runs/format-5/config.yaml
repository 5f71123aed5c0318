seed: 0
recipe: default
gymnasium: null
robot:
  model: null
  urdf: '/cell/arm.urdf'
  srdf: null
  tool: null
  tip:
    link: lower
    offset: [0.27, 0.0, 0.0]
  base_position: [0.0, 0.0, 0.0]
  base_yaw: 0.0
  home: [0.0, -0.3, 0.8]
  max_velocity: null
  max_acceleration: [8.0]
  max_jerk: null
  max_torque: null
  max_speed: 1.0
  max_spin: null
  attached:
  - shape: sphere
    name: null
    position: [0.0, 0.0, 0.0]
    quat_xyzw: [0.0, 0.0, 0.0, 1.0]
    radius: 0.03
    link: tip
    mass: 0.3
scene:
  table_height: 0.0
  file: null
  offset: [0.0, 0.0, 0.0]
  obstacles: []
task:
  type: reach
  parameters: {}
  control: joints
  axes: xyz
  max_speed: 0.5
  max_spin: 1.5
  max_steps: 20
  ticks_per_step: 22
  start: home
  goal: [0.4, 0.2, 0.5]
  region_low: [0.2, -0.45, 0.03]
  region_high: [0.75, 0.45, 0.7]
  start_low: null
  start_high: null
  tolerance: 0.02
  orientation: null
  orientation_spread: 1.0
  angle_tolerance: 0.15
  arrival_speed: null
  observe_joints: true
  reward: shaped
  goal_reward: 500.0
  contact_penalty: 500.0
filter:
  solver: daqp
  margin: 0.005
  tracking_error: 0.003
  delay: 0.02
  tasks:
    joint_limits: {type: joint_limits, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      velocity_share: 0.97, acceleration_share: 0.95, torque_share: 0.9, max_jerk: 400.0}
    obstacles: {type: obstacles, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    self_collision: {type: self_collision, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    action: {type: action, enabled: true, priority: 4, kd: 1000.0, max_acceleration: 4.0}
simulation:
  delay: [0.0, 0.01]
  position_noise: [0.0002, 0.0002]
  velocity_noise: [0.0, 0.0]
  friction: [0.0, 0.0]
  mass_error: [0.1, 0.1]
train: {episodes: 2, steps: null, eval_every: 1, eval_episodes: 1, checkpoint_seconds: 60.0,
  start_from: null}
learner:
  algorithm: naf
  device: auto
  hidden: [16]
  activation: relu
  inputs: [tip, offset, joints, velocity]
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
replay: {capacity: 1000, reward: progress, reward_scale: 0.3, hindsight: 0.4}
exploration: {strategy: constrained, scale: 0.4, final_scale: 0.4, decay_episodes: 30,
  theta: 0.15, sigma: 0.527, drift_episodes: null}
ray: {actors: 0, address: local, job: null, cpus_per_actor: null, wait_seconds: 120.0}
franka: {speed: 1.0, ramp_seconds: 30.0, reset_speed: 0.5, tracking_tolerance: 0.005,
  lead: 0.04, timeout: 0.1, recoveries: 0}
sources:
  robot:
    file: '/cell/arm.urdf'
    text: '{"root":"base","links":{"base":{"shapes":[],"visuals":[],"inertial":null},"post":{"shapes":[{"shape":"sphere","name":null,"position":[0.0,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"radius":0.05}],"visuals":[],"inertial":{"mass":2.0,"position":[0.0,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"inertia":[0.01,0.0,0.0,0.01,0.0,0.01]}},"upper":{"shapes":[{"shape":"box","name":null,"position":[0.15,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"size":[0.18,0.04,0.04]}],"visuals":[],"inertial":{"mass":1.0,"position":[0.15,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"inertia":[0.001,0.0,0.0,0.005,0.0,0.005]}},"lower":{"shapes":[{"shape":"box","name":null,"position":[0.15,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"size":[0.18,0.04,0.04]}],"visuals":[],"inertial":{"mass":0.5,"position":[0.15,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"inertia":[0.001,0.0,0.0,0.003,0.0,0.003]}}},"joints":[{"name":"turn","type":"revolute","parent":"base","child":"post","position":[0.0,0.0,0.4],"quat_xyzw":[0.0,0.0,0.0,1.0],"axis":[0.0,0.0,1.0],"bounds":[-2.0,2.0],"max_velocity":2.0,"max_torque":20.0,"mimics":false},{"name":"lift","type":"revolute","parent":"post","child":"upper","position":[0.0,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"axis":[0.0,1.0,0.0],"bounds":[-1.5,1.5],"max_velocity":2.0,"max_torque":20.0,"mimics":false},{"name":"bend","type":"revolute","parent":"upper","child":"lower","position":[0.3,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"axis":[0.0,1.0,0.0],"bounds":[-2.0,2.0],"max_velocity":2.0,"max_torque":10.0,"mimics":false}],"unchecked":[]}'
  task: null
  gymnasium: null
