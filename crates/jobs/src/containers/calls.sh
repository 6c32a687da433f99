# shellcheck shell=sh disable=SC2154
# Passes the calls of `fleetlane` out, and runs the commands with which the host answers.
trap '' HUP INT TERM
(
    exec 3<>"$root/bell"
    while read -r call <&3; do cat "$root/calls/$call/question" 2>/dev/null; done
) &
sh -s >/dev/null 2>&1
