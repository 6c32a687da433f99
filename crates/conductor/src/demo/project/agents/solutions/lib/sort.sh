# shellcheck shell=sh

# The numbers, smallest first.
cmd_sort() {
    sort -n
}
