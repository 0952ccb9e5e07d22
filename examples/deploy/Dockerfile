# An image for a competition's server and for a cluster's nodes. Build it at the top of a checkout:
#
#     docker build -f examples/deploy/Dockerfile -t cops-arena .

FROM debian:13-slim

# These toolchains build every starter that downloads nothing.
# Debian drops a package's old version with each security update, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        bubblewrap ca-certificates python3-venv tini \
        default-jdk-headless g++ golang-go make nodejs rustc \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /src/
COPY arena /src/arena
COPY bots /src/bots
COPY engine /src/engine
COPY leaderboards /src/leaderboards
COPY proto /src/proto

# KubeRay's health probes call an HTTP server that only ray[default] has.
RUN python3 -m venv /opt/arena \
    && /opt/arena/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src "ray[default]" \
    && useradd --create-home --uid 1000 arena \
    && install -d -o arena -g arena /data

ENV PATH=/opt/arena/bin:$PATH
USER 1000
WORKDIR /data
EXPOSE 50051 50052
# Bots' supervisors detach from arena, so the first process must collect them when they end.
ENTRYPOINT ["tini", "--", "arena"]
CMD ["serve", "cup.toml"]
