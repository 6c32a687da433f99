# shellcheck shell=sh disable=SC2154
# A container's first process. It outlasts the job, and a request to end, so that the work can be fetched.
# Where processes are shared with a node, a signal to all would reach others.
[ $$ = 1 ] || exit 1
trap 'true >"$ended"; kill -TERM -1' TERM
while :; do
    sleep "$lifetime" &
    wait $!
    status=$?
    [ $status -gt 128 ] || exit $status
done
