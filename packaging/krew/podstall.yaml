# The krew manifest. A release publishes it, with the values that ./manifest fills in.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: podstall
spec:
  version: {tag}
  homepage: {repository}
  shortDescription: Say why Pods are stalled, and what to fix
  description: |
    Finds Pods that do not start, follows each stall to the one thing to fix,
    and says why. It also waits for rollouts, and fails a broken one early.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: {repository}/releases/download/{tag}/podstall-linux-amd64.tar.gz
      sha256: "{amd64}"
      bin: kubectl-podstall
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: {repository}/releases/download/{tag}/podstall-linux-arm64.tar.gz
      sha256: "{arm64}"
      bin: kubectl-podstall
