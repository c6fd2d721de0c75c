# shellcheck shell=bash
# Kubernetes, CoreDNS and Helm, for hack/setup: from PATH, else conda-forge, else their official releases.
# Also the checks' other tools that Debian lacks. Needs common.sh, debian.sh and kubernetes.sh.

COREDNS_RELEASE=1.13.1
HELM_RELEASE=4.2.0
K8S_DOWNLOADS=${K8S_DOWNLOADS:-https://dl.k8s.io/release}
COREDNS_DOWNLOADS=${COREDNS_DOWNLOADS:-https://github.com/coredns/coredns/releases/download}
HELM_DOWNLOADS=${HELM_DOWNLOADS:-https://get.helm.sh}

conda_client() {
  local client
  for client in micromamba mamba conda; do have "$client" && echo "$client" && return; done
  return 1
}

# The newest release that conda-forge has. Without a conda client, the one that is installed by default.
newest_kubernetes() {
  local client
  client=$(conda_client) || {
    echo "$K8S_DEFAULT"
    return
  }
  "$client" search --json --override-channels --channel conda-forge kubernetes-server |
    jq -r '.. | .version? | strings' | grep -xE '[0-9]+\.[0-9]+\.[0-9]+' | sort -V | tail -n 1
}

# from_conda_forge PACKAGE...: installs into $K8S_PREFIX. Fails where there is no conda client.
from_conda_forge() {
  local client verb=create
  client=$(conda_client) || return 1
  [[ ! -d $K8S_PREFIX/conda-meta ]] || verb=install
  say "installing $* from conda-forge into $K8S_PREFIX"
  "$client" "$verb" --yes --quiet --prefix "$K8S_PREFIX" --override-channels --channel conda-forge "$@"
}

go_architecture() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) uname -m ;;
  esac
}

# download URL CHECKSUM_URL FILE: FILE appears only once its SHA-256 has matched.
download() {
  local get=(curl --fail --silent --show-error --location --proto-redir "=https" --retry 3) wanted found
  say "downloading $1"
  mkdir -p "${3%/*}"
  if ! { wanted=$("${get[@]}" "$2") && "${get[@]}" --output "$3.part" "$1"; }; then
    rm -f "$3.part"
    die "could not download $1: put the program on PATH, or install micromamba"
  fi
  found=$(sha256sum <"$3.part")
  if [[ ${found%% *} != "${wanted%%[[:space:]]*}" ]]; then
    rm "$3.part"
    die "$1 does not match its checksum at $2, and was discarded: try again"
  fi
  mv "$3.part" "$3"
}

fetch_kubernetes() {
  local program url
  use_kubernetes
  kubernetes_on_path && return
  from_conda_forge kubernetes-{server,node,client}="$K8S_RELEASE" && return
  for program in "${K8S_PROGRAMS[@]}"; do
    [[ ! -x $K8S_PREFIX/bin/$program ]] || continue
    url=$K8S_DOWNLOADS/v$K8S_RELEASE/bin/linux/$(go_architecture)/$program
    download "$url" "$url.sha256" "$K8S_PREFIX/bin/$program"
    chmod +x "$K8S_PREFIX/bin/$program"
  done
}

fetch_coredns() {
  local url
  use_kubernetes
  have coredns && return
  from_conda_forge coredns && return
  url=$COREDNS_DOWNLOADS/v$COREDNS_RELEASE/coredns_${COREDNS_RELEASE}_linux_$(go_architecture).tgz
  download "$url" "$url.sha256" "$K8S_PREFIX/bin/coredns.tgz"
  tar -C "$K8S_PREFIX/bin" -xzf "$K8S_PREFIX/bin/coredns.tgz" --no-same-owner coredns
  rm "$K8S_PREFIX/bin/coredns.tgz"
}

fetch_helm() {
  local platform url
  use_kubernetes
  have helm && return
  from_conda_forge kubernetes-helm && return
  platform=linux-$(go_architecture)
  url=$HELM_DOWNLOADS/helm-v$HELM_RELEASE-$platform.tar.gz
  download "$url" "$url.sha256sum" "$K8S_PREFIX/bin/helm.tar.gz"
  tar -C "$K8S_PREFIX/bin" -xzf "$K8S_PREFIX/bin/helm.tar.gz" --no-same-owner --strip-components=1 "$platform/helm"
  rm "$K8S_PREFIX/bin/helm.tar.gz"
}

# Debian's npm conflicts with a Node.js from elsewhere.
fetch_npm() { have npm || install_packages npm; }

# from_npm FOLDER: installs what the lock file in that folder of the checkout names.
from_npm() {
  local folder=$ROOT/$1
  [[ ! $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] || return 0
  fetch_npm
  say "installing $1/node_modules"
  (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
}

# Without a conda client it is left out, and hack/lint says so.
fetch_actionlint() {
  use_kubernetes
  have actionlint || from_conda_forge actionlint || true
}
