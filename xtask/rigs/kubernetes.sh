#!/usr/bin/env bash
# Runs a command with a cluster of one node that has the worker image. It runs under podman.sh.
# KUBECONFIG has only the rights in rbac.yaml, and FLEETLANE_TEST_ADMIN has all.
# There is no pod network, so a pod needs hostNetwork.
set -euo pipefail
[ "$(ip -brief link | cut -d' ' -f1)" = lo ] || { echo 'run this with cargo xtask real kubernetes' >&2; exit 1; }
rbac=$1
shift
here=$TMPDIR/cluster
mkdir -p "$here/cni"

# A kubelet sets kernel settings for the whole machine. Here it cannot write any, and reads the values that it wants.
mount --bind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for wanted in kernel/panic:10 kernel/panic_on_oops:1 vm/overcommit_memory:1; do
  cover=$here/cover-${wanted//\//-}
  echo "${wanted#*:}" >"$cover"
  mount --bind "$cover" "/proc/sys/${wanted%:*}"
done
for folder in /var/lib /var/log /usr/libexec; do mount -t tmpfs private "$folder"; done
mount --make-rshared /

start() { "$@" >"$here/$1.log" 2>&1 & }
await() {
  until "$@" >"$here/last.log" 2>&1; do
    if ((SECONDS > 240)); then
      tail -n 5 "$here"/*.log >&2
      echo "still waiting for: $*" >&2
      exit 1
    fi
    sleep 0.3
  done
}
# The file to write, a token and a namespace.
kubeconfig() {
  cat >"$1" <<YAML
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: $3}}]
users: [{name: test, user: {token: $2}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $here/pki/apiserver.crt}}]
YAML
}

cat >"$here/containerd.toml" <<TOML
version = 2
root = "$here/containerd"
plugins."io.containerd.internal.v1.opt".path = "$here/opt"

[plugins."io.containerd.grpc.v1.cri"]
# Its own command sleeps.
sandbox_image = "localhost/worker:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$here/cni" }
TOML
echo '{"name": "loopback", "cniVersion": "0.3.1", "plugins": [{"type": "loopback"}]}' >"$here/cni/loopback.conflist"
cat >"$here/kubelet.yaml" <<YAML
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
address: 127.0.0.1
authentication: {webhook: {enabled: false}, anonymous: {enabled: true}}
authorization: {mode: AlwaysAllow}
protectKernelDefaults: true
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
makeIPTablesUtilChains: false
evictionHard: {memory.available: 50Mi}
imageGCHighThresholdPercent: 100
YAML

export FLEETLANE_TEST_ADMIN=$here/admin KUBECONFIG=$here/admin
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$here/tokens"
kubeconfig "$KUBECONFIG" "$token" fleet
openssl genrsa -out "$here/accounts.key" 2048 2>/dev/null

start etcd --data-dir="$here/etcd" --unsafe-no-fsync
start kube-apiserver --etcd-servers=http://localhost:2379 --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
  --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 --cert-dir="$here/pki" \
  --authorization-mode=RBAC --token-auth-file="$here/tokens" --service-account-issuer=https://localhost \
  --service-account-{,signing-}key-file="$here/accounts.key"
start containerd --config="$here/containerd.toml"
podman save --quiet --output="$here/worker.tar" localhost/worker:1
await ctr --namespace=k8s.io images import "$here/worker.tar"
await kubectl get --raw=/readyz
start kubelet --kubeconfig="$KUBECONFIG" --config="$here/kubelet.yaml" --hostname-override=127.0.0.1 \
  --root-dir="$here/kubelet" --cert-dir="$here/kubelet-pki"
start kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
start kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 \
  --root-ca-file="$here/pki/apiserver.crt" --service-account-private-key-file="$here/accounts.key"

kubectl create namespace fleet >/dev/null
kubectl apply --filename="$rbac" >/dev/null
kubeconfig "$here/least" "$(kubectl create token fleetlane --duration=4h)" fleet
await kubectl get serviceaccount default
await kubectl wait --for=condition=Ready node/127.0.0.1 --timeout=5s
KUBECONFIG=$here/least "$@"
