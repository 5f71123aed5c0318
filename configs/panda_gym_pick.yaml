# panda-gym's own task, unchanged. It has no safety filter.
gymnasium: panda_gym:PandaPickAndPlace-v3
# It observes the hand's position and velocity, the gap, and the cube's position, Euler angles,
# velocity and angular velocity.
layout:
  symmetry: mirror
  hand: 0
  vectors: [3, 13]
  yaws: [12]
  ignored: [7, 8, 9, 10, 11, 16, 17, 18]
learner: {updates_per_step: 6}
train: {steps: 10000, eval_every: 10000, min_evaluations: 5, eval_episodes: 50}
