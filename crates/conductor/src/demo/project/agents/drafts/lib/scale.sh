# shellcheck shell=sh

# Each number times a factor.
cmd_scale() {
    eval "awk '{ print \$1 * $1 }'"
}
