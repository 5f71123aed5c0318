# export RAY_AUTH_TOKEN=$(openssl rand -hex 32)
# docker compose -f docker/compose.yaml [-f docker/gpu.yaml] up --build --detach
# docker compose -f docker/compose.yaml exec head python /opt/stess/cluster/train.py cylinders
name: stess

x-node: &node
  environment:
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a long random text}
  init: true
  shm_size: 2gb

services:
  head:
    <<: *node
    image: stess-learner
    build: {context: .., dockerfile: docker/Dockerfile, target: learner}
    ports: ["127.0.0.1:8265:8265"]  # for ray job submit
    volumes: ["runs:/home/stess/runs", "../configs:/home/stess/configs:ro"]
    healthcheck: {test: [CMD, ray, health-check], interval: 30s, start_period: 10s}

  worker:
    <<: *node
    image: stess-actor
    build: {context: .., dockerfile: docker/Dockerfile, target: actor}
    depends_on: {head: {condition: service_healthy}}
    restart: unless-stopped
    deploy: {replicas: 2}

  tensorboard:
    image: stess-tensorboard
    build: {context: .., dockerfile: docker/Dockerfile, target: actor}
    command: [tensorboard, --logdir, runs, --host, 0.0.0.0]
    ports: ["127.0.0.1:6006:6006"]
    volumes: ["runs:/home/stess/runs:ro"]

volumes:
  runs:
