#!/bin/sh
# Passes its arguments to the Fleetlane on the host, and gives that one's answer.
root=/tmp/fleetlane
if [ ! -p $root/bell ]; then
    echo 'error: only a running worker can use fleetlane here' >&2
    exit 3
fi
tries=0
until mkdir $root/calls/$$-$tries 2>/dev/null; do [ $((tries += 1)) -lt 100 ] || exit 1; done
call=$$-$tries
mkfifo $root/calls/$call/answer || exit 1
{
    printf '%s\0' $call $# "$@"
    [ "${1-}" != __hook ] || cat
    printf '\0'
} >$root/calls/$call/question || exit 1
echo $call >$root/bell
answer=$(cat $root/calls/$call/answer)
rm -rf $root/calls/$call
eval "${answer:-exit 1}"
