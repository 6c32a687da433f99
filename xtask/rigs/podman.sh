#!/usr/bin/env bash
# Runs a command with a Podman of its own, its socket for Docker's client, and three images.
# `cargo xtask real` calls it in private namespaces, with the programs on PATH.
set -euo pipefail
here=$TMPDIR/podman
mkdir -p "$here"/{bin,net,home/.config/containers}
export HOME=$here/home CONTAINERS_CONF=$here/containers.conf CONTAINERS_STORAGE_CONF=$here/storage.conf
export PODMAN_IGNORE_CGROUPSV1_WARNING=1 DOCKER_HOST=unix://$here/socket
# The runc that comes with this Podman does not start.
ln -s /usr/sbin/runc "$here/bin/"
PATH=$here/bin:$PATH
# Podman's monitors and mounts then end with the namespaces.
mount -t tmpfs run /run

echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$HOME/.config/containers/policy.json"
cat >"$CONTAINERS_STORAGE_CONF" <<CONF
storage = { driver = "overlay", graphroot = "$here/graph", runroot = "/run/podman-storage" }
CONF
cat >"$CONTAINERS_CONF" <<CONF
network.network_config_dir = "$here/net"

[containers]
# The host is this namespace, which has only loopback.
netns = "host"
# The defaults are above some machines' hard limits.
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]

[engine]
# crun does not run with both versions of cgroups mounted.
runtime = "runc"
runtimes.runc = ["$(command -v runc)"]
conmon_path = ["$(command -v conmon)"]
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "/run/podman-tmp"
CONF

# Copies programs into the image's folder, with their libraries.
add() {
  local program
  for program; do
    cp -L "$program" "$root/bin/"
    ldd "$program" 2>/dev/null | grep -o '/[^ ]*' | xargs -r cp -L --parents -t "$root" || true
  done
}
begin() { root=$here/$1 && mkdir -p "$root"/{bin,etc,tmp} && chmod 1777 "$root/tmp"; }
finish() {
  chmod -R a+rX "$root"
  tar -C "$root" -c . | podman import --quiet --change 'ENV PATH=/bin' --change 'CMD ["sleep", "infinity"]' \
    - "localhost/${root##*/}:1" >/dev/null
}

# Exactly what the manual says that an image needs.
begin least
add /usr/bin/git /bin/{sh,cat,chmod,cp,mkdir,mv,rm,sleep} /usr/bin/mkfifo
finish

begin gitless
add /bin/busybox
for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "$root/bin/$applet"; done
finish

begin worker
cp -a "$here/gitless/." "$root"
add /usr/bin/git /bin/bash
# The agents are too large to copy. A test mounts them where these links lead.
for agent in ${FLEETLANE_TEST_AGENTS-}; do
  ldd "$agent" 2>/dev/null | grep -o '/[^ ]*' | xargs -r cp -L --parents -t "$root" || true
  ln -s "$agent" "$root/bin/$(basename "$agent" .exe)"
done
finish

podman system service --time=0 "$DOCKER_HOST" 2>"$here/service.log" &
trap 'podman rm --all --force --time=0 >/dev/null' EXIT
"$@"
