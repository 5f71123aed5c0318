# The thesis's proof of concept (5.6).
gymnasium: Pendulum-v1
train: {episodes: 25, eval_every: 1, eval_episodes: 10}
