# shellcheck shell=sh disable=SC2154
# Runs as the hook $1, and then calls the repository's own.
name=$1
shift
case $name in
pre-commit) leave_out ;;
post-commit) eval "$on_commit" >/dev/null 2>&1 </dev/null ;;
esac
own=$(git config --local --type=path core.hooksPath) || own=$repo/hooks
[ ! -x "$own/$name" ] || exec "$own/$name" "$@"
