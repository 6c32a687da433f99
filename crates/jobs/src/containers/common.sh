# shellcheck shell=sh disable=SC2154
# Says how it went, unless the platform has cut it short: then no status is the job's own.
finish() {
    [ -e "$ended" ] || mark "$@"
    exit
}

# The job may signal its own process group.
trap : HUP INT TERM
[ "${HOME:-/}" != / ] && [ -w "$HOME" ] || HOME=$root/home
export HOME PATH="$root/job/bin:$PATH" PAGER=cat GIT_TERMINAL_PROMPT=0
