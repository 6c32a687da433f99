# shellcheck shell=sh
# Unstages the tracked file $2 if it is still as `setup` left it, with the contents $1.
leave_out() {
    [ "$(git hash-object --no-filters -- "$2" 2>/dev/null || echo none)" = "$1" ] || return 0
    # In a merge, the change may be the other side's.
    git rev-parse --quiet --verify MERGE_HEAD >/dev/null || git --literal-pathspecs reset --quiet HEAD -- "$2"
}
