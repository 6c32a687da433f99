# shellcheck shell=sh

# The largest number minus the smallest.
cmd_range() {
    cmd_sort | awk 'NR == 1 { low = $1 } { high = $1 } END { if (NR == 0) exit 1; print high - low }'
}
