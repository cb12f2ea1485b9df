# Heddle for a machine without Debian. docs/installing.md says how to use it.

# What building and testing need. The dev container is this stage.
FROM debian:12 AS tools
COPY scripts/install-dependencies /usr/local/bin/
RUN install-dependencies build test lint

FROM debian:12
COPY . /heddle
RUN /heddle/scripts/quickstart && cmake --install /heddle/build && ldconfig && rm -rf /heddle/build
WORKDIR /work
CMD ["heddle", "--help"]
