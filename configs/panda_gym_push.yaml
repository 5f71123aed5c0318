# panda-gym's own task, unchanged. It has no safety filter.
gymnasium: panda_gym:PandaPush-v3
# It observes the hand's position and velocity, and the cube's position, Euler angles,
# velocity and angular velocity.
layout:
  symmetry: turn
  hand: 0
  vectors: [3, 12]
  yaws: [11]
  ignored: [6, 7, 8, 9, 10, 15, 16, 17]
learner: {updates_per_step: 6}
train: {steps: 5000, eval_every: 10000, min_evaluations: 5, eval_episodes: 50}
