# shellcheck shell=bash
# The scheduler, controllers and one real node, for hack/cluster. Every function runs in the
# cluster's folder and inside its namespaces, so the host sees none of these mounts.

# The host's kernel settings and cgroups stay read-only: containers get no cgroups, hence no limits.
shield_host() {
  local wanted stand_in private
  mount --bind /proc/sys /proc/sys
  mount -o remount,bind,ro /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,rw /proc/sys/net
  # The kubelet insists on reading these values, and would write them otherwise.
  for wanted in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
    stand_in=$(mktemp -p "$PWD")
    echo "${wanted#*=}" >"$stand_in"
    mount --bind "$stand_in" "/proc/sys/${wanted%=*}"
  done
  umount /sys/fs/cgroup/unified 2>/dev/null || true
  findmnt -rn -t cgroup,cgroup2 -o TARGET | xargs -n1 mount -o remount,bind,ro
  echo "nameserver 10.88.0.1" >resolv.conf
  mount --bind resolv.conf /etc/resolv.conf
  for private in /run /var/log /var/lib; do mount -t tmpfs tmpfs $private; done
  # Where /etc/resolv.conf links into /run, the file has just gone.
  [[ -e /etc/resolv.conf ]] || install -D resolv.conf "$(readlink -m /etc/resolv.conf)"
  mount --make-rshared /
}

# CoreDNS knows the cluster's Services, and answers NXDOMAIN to any other name.
start_dns() {
  cat >Corefile <<COREFILE
cluster.local {
  bind 10.88.0.1
  kubernetes {
    kubeconfig $PWD/kubeconfig lab
  }
}
. {
  bind 10.88.0.1
  template ANY ANY {
    rcode NXDOMAIN
  }
}
COREFILE
  spawn dns coredns -conf Corefile
}

dns_answers() { "$(busybox_path)" nslookup -type=a kubernetes.default.svc.cluster.local 10.88.0.1; }

start_pod_network() {
  mkdir -p cni
  cat >cni/10-lab.conflist <<JSON
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "bridge", "bridge": "lab0",
  "ipam": {"type": "host-local", "subnet": "10.88.0.0/16", "rangeStart": "10.88.1.1",
           "gateway": "10.88.0.1", "routes": [{"dst": "10.96.0.0/24"}]}}]}
JSON
  ip route add 10.96.0.0/24 dev lab0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  spawn proxy kube-proxy --kubeconfig=kubeconfig --hostname-override=node-1 --masquerade-all \
    --oom-score-adj=0 --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 \
    --conntrack-tcp-timeout-close-wait=0
}

# Port 5000 is open and empty; port 5001 wants a password.
start_registries() {
  local base="version: 0.1"$'\n'"storage: {filesystem: {rootdirectory: $PWD/registry}}"
  htpasswd -Bbn deploy "$(openssl rand -hex 8)" >passwords
  printf '%s\nhttp: {addr: "127.0.0.1:5000"}\n' "$base" >registry-open.yaml
  printf '%s\nhttp: {addr: "127.0.0.1:5001"}\nauth: {htpasswd: {realm: lab, path: %s}}\n' \
    "$base" "$PWD/passwords" >registry-auth.yaml
  spawn registry docker-registry serve registry-open.yaml
  spawn registry docker-registry serve registry-auth.yaml
}

start_containerd() {
  printf '#!/bin/sh\nexec crun --cgroup-manager=disabled "$@"\n' >crun
  chmod +x crun
  cat >containerd.toml <<TOML
version = 2
root = "/var/lib/containerd"
grpc.address = "$PWD/containerd.sock"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/lab/pause:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "$PWD/crun" }
TOML
  spawn containerd containerd --config containerd.toml
  await 120 ctr -a "$PWD/containerd.sock" version
}

busybox_path() { if [[ -x $TOOLS/bin/busybox ]]; then echo "$TOOLS/bin/busybox"; else echo /bin/busybox; fi; }

# One layer of Debian's static busybox serves as the sandbox image and as busybox:1.36.
import_busybox() {
  local applet busybox
  busybox=$(busybox_path)
  mkdir -p image/root/{bin,tmp,etc}
  cp "$busybox" image/root/bin/
  for applet in $("$busybox" --list); do
    [[ $applet == busybox ]] || ln -s busybox "image/root/bin/$applet"
  done
  tar -C image/root -cf image/layer.tar .
  jq -n --arg id "sha256:$(sha256sum image/layer.tar | cut -d' ' -f1)" \
    --arg arch "$(dpkg --print-architecture)" \
    '{architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$id]},
      config: {Env: ["PATH=/bin"], Cmd: ["sh", "-c", "trap exit TERM; sleep 999999 & wait"]}}' \
    >image/config.json
  jq -n '[{Config: "config.json", Layers: ["layer.tar"], RepoTags: ["lab/pause:1", "busybox:1.36"]}]' \
    >image/manifest.json
  tar -C image -cf image/busybox.tar manifest.json config.json layer.tar
  ctr -a "$PWD/containerd.sock" -n k8s.io images import image/busybox.tar
}

start_kubelet() {
  local more
  read -ra more <<<"${KUBELET_FLAGS:-}"
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$PWD/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# Without cgroups a resize crashes the kubelet.
featureGates: {KubeletInUserNamespace: true, InPlacePodVerticalScaling: false}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
maxPods: 250
clusterDNS: [10.88.0.1]
clusterDomain: cluster.local
YAML
  spawn kubelet kubelet --config=kubelet.yaml --kubeconfig=kubeconfig --hostname-override=node-1 \
    --node-ip=10.88.0.1 --volume-plugin-dir="$PWD/flex" "${more[@]}"
}

start_controllers() {
  spawn scheduler kube-scheduler --kubeconfig=kubeconfig --leader-elect=false \
    --bind-address=127.0.0.1 --secure-port=10259 --tls-cert-file=server.crt \
    --tls-private-key-file=server.key --authorization-always-allow-paths=/metrics/resources
  spawn controllers kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false \
    --secure-port=0 --service-account-private-key-file=sa.key --root-ca-file=ca.crt \
    --flex-volume-plugin-dir="$PWD/flex"
}

# Ready, and rid of the taint that a new node carries.
node_is_usable() {
  [[ $(kubectl get node node-1 \
    -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]]
}

start_node() {
  shield_host
  start_registries
  start_controllers
  start_dns
  start_pod_network
  start_containerd
  import_busybox
  start_kubelet
  await 180 node_is_usable
  await 60 kubectl get serviceaccount default
  await 60 dns_answers
}
