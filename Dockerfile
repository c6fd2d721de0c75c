# BUILD_BASE must be Debian 12. The image needs nothing from RUNTIME_BASE.
ARG BUILD_BASE=docker.io/library/debian:12-slim
ARG RUNTIME_BASE=scratch

FROM ${BUILD_BASE} AS build
# The upgrade is for the libraries that the base already has, which end up in the image too.
RUN export DEBIAN_FRONTEND=noninteractive && apt-get update && apt-get upgrade -y && \
    apt-get install -y --no-install-recommends \
      ca-certificates cmake g++ ninja-build npm pkg-config \
      libabsl-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libgnutls28-dev liblz4-dev libmicrohttpd-dev \
      libprotozero-dev libre2-dev libsimdjson-dev libspdlog-dev libsqlite3-dev libsqlitecpp-dev libssl-dev \
      libutfcpp-dev libyaml-cpp-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
WORKDIR /src
COPY CMakeLists.txt CMakePresets.json LICENSE ./
COPY cmake cmake
COPY packaging packaging
COPY cmd cmd
COPY lib lib
COPY web web
RUN cmake --preset release -DPODSTALL_TESTS=OFF && \
    cmake --build build --target podstall --parallel "$(nproc)" && \
    packaging/image-root build/podstall /image

FROM ${RUNTIME_BASE}
LABEL org.opencontainers.image.title=podstall \
      org.opencontainers.image.description="Finds stalled Kubernetes Pods and says why" \
      org.opencontainers.image.source=https://github.com/podstall/podstall \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /image /
# By number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/bin/podstall"]
CMD ["run"]
