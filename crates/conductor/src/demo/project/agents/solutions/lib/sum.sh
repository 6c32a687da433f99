# shellcheck shell=sh

# The total.
cmd_sum() {
    awk '{ total += $1 } END { print total + 0 }'
}
