FROM node:26-bookworm-slim AS node

FROM rust:1.100-bookworm AS build
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /opt/agentgrid

FROM node
# Debian drops a package's old versions, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git less openssh-client procps tini tmux \
    && rm -rf /var/lib/apt/lists/*

ARG CODEX_VERSION=0.182.0
ARG CLAUDE_VERSION=2.1.361
RUN npm install -g --allow-scripts=@anthropic-ai/claude-code \
    "@openai/codex@${CODEX_VERSION}" "@anthropic-ai/claude-code@${CLAUDE_VERSION}" \
    && npm cache clean --force

# The user who owns the repositories, which git refuses to anyone else.
ARG UID=1000
ARG GID=1000
RUN groupmod --non-unique --gid "${GID}" node \
    && usermod --non-unique --uid "${UID}" --gid "${GID}" node \
    && install -d -o node -g node -m 700 /state /repos

COPY --from=build /opt/agentgrid/bin/agentgrid /usr/local/bin/agentgrid
USER ${UID}:${GID}
ENV AGENTGRID_HOME=/state HOME=/home/node SHELL=/bin/bash LANG=C.UTF-8 DISABLE_AUTOUPDATER=1
WORKDIR /repos
EXPOSE 7501
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--output", "/dev/null", "http://127.0.0.1:7501/"]
ENTRYPOINT ["tini", "--"]
# A published port arrives on the container's own address, so loopback is left to whoever publishes it.
CMD ["agentgrid", "serve", "--bind", "0.0.0.0", "--allow-plain-http", "--no-open"]
