# shellcheck shell=bash
# Finds Kubernetes and Helm. Needs common.sh.

K8S_PROGRAMS=(kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl)
K8S_DEFAULT=1.34.3
K8S_RELEASE=${K8S_VERSION:-$K8S_DEFAULT}
K8S_PREFIX=${K8S_PREFIX:-$CACHE/k8s-$K8S_RELEASE}

# Any release on PATH will do, unless K8S_VERSION asks for one.
kubernetes_on_path() {
  local program
  for program in "${K8S_PROGRAMS[@]}"; do have "$program" || return 1; done
  [[ -z ${K8S_VERSION:-} || $(kube-apiserver --version) == "Kubernetes v$K8S_VERSION" ]]
}

# Adds the cached programs to PATH: first, unless PATH has a Kubernetes of its own.
use_kubernetes() {
  if kubernetes_on_path; then PATH=$PATH:$K8S_PREFIX/bin; else PATH=$K8S_PREFIX/bin:$PATH; fi
  export PATH
}
