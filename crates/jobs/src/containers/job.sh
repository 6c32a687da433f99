# shellcheck shell=sh disable=SC2154,SC2034
# Unpacks the code, runs `setup`, and then the program in "$@". The host answers each mark.
next() { mark next; }

failed() {
    # An agent outlives its commands, and may fail much later for another reason.
    [ -z "$is_agent" ] || [ "$1" != exited ] || [ "$2" -gt 128 ] || finish "$@"
    for counts in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
        [ ! -r $counts ] || while read -r event count; do
            [ "$event" != oom_kill ] || [ "$count" = 0 ] || finish memory
        done <$counts
    done
    finish "$@"
}

# Only the checkout may stay from an earlier job, for its kept paths.
wipe() {
    for entry in /tmp/* /tmp/.[!.]* "$root"/*; do
        case $entry in "$root" | "$root/work") ;; *) rm -rf "$entry" || return ;; esac
    done
}

for tool in git cat chmod cp mkdir mkfifo mv rm sleep; do
    command -v $tool >/dev/null || finish lacks $tool
done
[ -z "$has_volume" ] || wipe 2>/dev/null || { chmod -R u+rwX /tmp/* 2>/dev/null; wipe; } || failed unpack
mkdir -p "$root/home" "$root/calls" || finish lacks 'folder /tmp that its user can write'
# As the test of an `if`, a script would not stop at its first error.
(eval "$unpack")
status=$?
[ $status = 0 ] || failed unpack
cd "$root/work" || failed unpack

[ -z "$setup" ] || sh -c "$setup" </dev/null >&2 || {
    status=$?
    [ -n "$may_mend_setup" ] || failed setup $status
    echo "[fleetlane: \`setup\` exited with status $status, and the lane's own changes may be the cause]" >&2
}
(has_setup=$setup && eval "$settle") </dev/null
status=$?
[ $status = 0 ] || failed unpack
[ -z "$is_agent" ] || command -v "$1" >/dev/null || finish lacks "$1"
[ -z "$takes_calls" ] || mkfifo "$root/bell" || failed unpack
eval "$exports"
set -f
# shellcheck disable=SC2046
mark ready $([ -z "$has_version" ] || "$1" --version </dev/null 2>/dev/null)
read -r go || exit

if [ -n "$has_protocol" ]; then (exec "$@"); else (exec "$@") 2>&1; fi
status=$?
[ $status = 0 ] || failed exited $status
finish exited 0
