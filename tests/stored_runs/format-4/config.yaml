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
  home: [0.0, 0.0, 0.0]
  max_velocity: null
  max_acceleration: [8.0]
  attached:
  - shape: sphere
    name: null
    position: [0.0, 0.0, 0.0]
    quat_xyzw: [0.0, 0.0, 0.0, 1.0]
    radius: 0.03
    link: tip
scene:
  table_height: 0.0
  file: null
  offset: [0.0, 0.0, 0.0]
  obstacles: []
task:
  type: '/cell/lift.py:Lift'
  parameters: {height: 0.9}
  control: joints
  axes: xyz
  max_speed: 0.5
  max_spin: 1.5
  max_steps: 20
  ticks_per_step: 22
  start: home
  goal: random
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
  tasks:
    joint_limits: {type: joint_limits, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      velocity_share: 0.97, acceleration_share: 0.95}
    obstacles: {type: obstacles, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    self_collision: {type: self_collision, enabled: true, kp: 100.0, kd: 30.0, max_error: 0.02,
      priority: 1}
    action: {type: action, enabled: true, priority: 4, kd: 1000.0, max_acceleration: 4.0}
train: {episodes: 2, steps: null, eval_every: 1, eval_episodes: 1, checkpoint_seconds: 60.0,
  start_from: null}
learner:
  algorithm: naf
  device: auto
  hidden: [8]
  activation: relu
  inputs: [tip, offset, joints, velocity]
  batch_norm: false
  squash_mu: false
  mu_penalty: 0.1
  min_diagonal: 0.25
  batch_size: 16
  learning_rate: 0.002
  final_learning_rate: 0.02
  gamma: 0.97
  tau: 0.05
  policy_tau: 0.01
  max_gradient_norm: null
  updates_per_step: 1.0
replay: {capacity: 1000000, reward: task, reward_scale: 1.0, hindsight: 0.0}
exploration: {strategy: ou, scale: 0.4, final_scale: 0.4, decay_episodes: 30, theta: 0.15,
  sigma: 0.527, drift_episodes: null}
ray: {actors: 0, address: local, job: null, cpus_per_actor: null, wait_seconds: 120.0}
franka: {speed: 1.0, ramp_seconds: 30.0, reset_speed: 0.5, tracking_tolerance: 0.005,
  lead: 0.04, timeout: 0.1, recoveries: 0}
sources:
  robot:
    file: '/cell/arm.urdf'
    text: '{"root":"base","links":{"base":{"shapes":[],"visuals":[]},"slide":{"shapes":[{"shape":"sphere","name":null,"position":[0.0,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"radius":0.05}],"visuals":[]},"upper":{"shapes":[{"shape":"hull","points":[[0.03,0.0,0.0],[0.27,0.03,-0.02],[0.27,-0.03,-0.02],[0.27,0.0,0.03]]}],"visuals":[]},"lower":{"shapes":[{"shape":"box","name":null,"position":[0.15,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"size":[0.24,0.04,0.04]}],"visuals":[]}},"joints":[{"name":"a","type":"prismatic","parent":"base","child":"slide","position":[0.0,0.0,0.4],"quat_xyzw":[0.0,0.0,0.0,1.0],"axis":[0.0,0.0,1.0],"bounds":[-0.2,0.2],"max_velocity":0.5,"mimics":false},{"name":"b","type":"continuous","parent":"slide","child":"upper","position":[0.0,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"axis":[0.0,0.0,1.0],"bounds":null,"max_velocity":2.0,"mimics":false},{"name":"c","type":"revolute","parent":"upper","child":"lower","position":[0.3,0.0,0.0],"quat_xyzw":[0.0,0.0,0.0,1.0],"axis":[0.0,1.0,0.0],"bounds":[-2.0,2.0],"max_velocity":2.0,"mimics":false}],"unchecked":[]}'
  task:
    file: '/cell/lift.py'
    text: |
      import stess_ray


      class Lift(stess_ray.Task):
          height = 1.0

          def reward(self, observation, action):
              return observation[2] - self.height
  gymnasium: null
