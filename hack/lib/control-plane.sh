# shellcheck shell=bash
# etcd and kube-apiserver, for hack/cluster. Every function runs in the cluster's folder.

# spawn LOG COMMAND...: runs COMMAND in the background until the cluster ends.
spawn() { "${@:2}" >>"log/$1.log" 2>&1 & }
# The same, but it is restarted when it ends, so that a test can stage an outage or a restore with SIGKILL.
respawn() { spawn "$1" bash -c 'while :; do "$@"; sleep 1; done' - "${@:2}"; }

# write_credentials PORT
write_credentials() {
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30)
  local leaf=(-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE)
  "${new[@]}" -subj /CN=lab-ca -keyout ca.key -out ca.crt
  "${new[@]}" "${leaf[@]}" -subj /CN=apiserver -keyout server.key -out server.crt -addext \
    subjectAltName=IP:127.0.0.1,IP:::1,IP:10.88.0.1,IP:10.96.0.1,DNS:localhost,DNS:kubernetes.default.svc
  "${new[@]}" "${leaf[@]}" -subj /O=system:masters/CN=admin -keyout admin.key -out admin.crt
  openssl genrsa -out sa.key 2048
  cat >kubeconfig <<YAML
apiVersion: v1
kind: Config
current-context: lab
contexts:
- {name: lab, context: {cluster: lab, user: admin}}
clusters:
- name: lab
  cluster:
    server: https://127.0.0.1:$1
    certificate-authority-data: $(base64 -w0 ca.crt)
users:
- name: admin
  user:
    client-certificate-data: $(base64 -w0 admin.crt)
    client-key-data: $(base64 -w0 admin.key)
YAML
}

# start_control_plane PORT [APISERVER_FLAG...]
start_control_plane() {
  local port=$1 more
  shift
  read -ra more <<<"${APISERVER_FLAGS:-}"
  write_credentials "$port"
  # etcd asks for no credentials, so it listens on socket files in this private folder. It names
  # them HOST:PORT.
  respawn etcd etcd --data-dir etcd/data --quota-backend-bytes 8000000000 \
    --listen-client-urls unix://etcd:2379 --advertise-client-urls unix://etcd:2379 \
    --listen-peer-urls unix://etcd:2380 --initial-advertise-peer-urls unix://etcd:2380 \
    --initial-cluster default=unix://etcd:2380
  await 60 test -S etcd:2379
  respawn apiserver kube-apiserver \
    --etcd-servers=unix://etcd:2379 --secure-port="$port" \
    --advertise-address=10.88.0.1 --service-cluster-ip-range=10.96.0.0/24 \
    --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt \
    --authorization-mode=RBAC --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file=sa.key --service-account-signing-key-file=sa.key \
    --kubelet-preferred-address-types=InternalIP "$@" "${more[@]}"
  await 240 curl -fsS --noproxy '*' --cacert ca.crt "https://127.0.0.1:$port/readyz"
}

# In namespaces of its own the cluster has fixed addresses, and no route out.
start_isolated_control_plane() {
  ip link set lo up
  ip link add lab0 type bridge
  ip addr add 10.88.0.1/16 dev lab0
  ip link set lab0 up
  mkdir etcd
  mount -t tmpfs tmpfs etcd
  start_control_plane 6443
}

# Among the user's other programs it takes a free port, on loopback alone.
start_unprivileged_control_plane() {
  local port
  port=$("$PYTHON" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  start_control_plane "$port" --bind-address=127.0.0.1 --endpoint-reconciler-type=none
}
