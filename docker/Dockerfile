# From the root of the checkout:
#   docker build -f docker/Dockerfile --target actor|learner|franka -t stess-TARGET .

# PyBullet has to be compiled, so the environments are made in stages that have a compiler.
FROM python:3.14-bookworm AS actor-environment
COPY . /opt/stess
RUN bash /opt/stess/scripts/install.sh /opt/venv actor

FROM actor-environment AS learner-environment
RUN bash /opt/stess/scripts/install.sh /opt/venv learner

FROM python:3.14-slim-bookworm AS base
ENV PATH=/opt/venv/bin:$PATH RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
# KubeRay's probes call wget. Without that file in their home, Ray's daemons probe the clouds'
# metadata addresses.
# hadolint ignore=DL3008
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 stess \
    && echo '{}' > /home/stess/ray_bootstrap_config.yaml \
    && install -d -o stess /home/stess/runs
COPY . /opt/stess
WORKDIR /home/stess

FROM base AS actor
COPY --from=actor-environment /opt/venv /opt/venv
USER 1000
CMD ["ray", "start", "--address=head:6379", "--block"]

# On Linux, torch's own wheel brings CUDA. The host needs only NVIDIA's driver and container toolkit.
FROM base AS learner
COPY --from=learner-environment /opt/venv /opt/venv
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
CMD ["ray", "start", "--head", "--port=6379", "--dashboard-host=0.0.0.0", "--block"]

# It has torch, so that `stess robot run` can train by itself.
FROM learner AS franka
USER 0
# hadolint ignore=DL3008
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends \
        python3-rospy python3-rosmaster python3-actionlib python3-trajectory-msgs \
    && rm -rf /var/lib/apt/lists/* \
    && python /opt/stess/actors/franka_ros/link_ros.py
USER 1000
ENTRYPOINT ["stess", "robot"]
CMD ["--help"]
