apiVersion: v2
name: podstall
description: Finds stalled Kubernetes Pods, says why, and pages once
type: application
# hack/generate sets both versions from CMakeLists.txt.
version: 0.3.0
appVersion: "0.3.0"
kubeVersion: ">=1.29.0-0"
home: https://github.com/podstall/podstall
sources:
  - https://github.com/podstall/podstall
keywords: [monitoring, alerting, prometheus, init-containers, crashloopbackoff]
