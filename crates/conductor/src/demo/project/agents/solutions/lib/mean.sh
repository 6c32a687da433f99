# shellcheck shell=sh

# The total divided by the count.
cmd_mean() {
    numbers=$(cat)
    [ -n "$numbers" ] || return 1
    echo "$(echo "$numbers" | cmd_sum) $(echo "$numbers" | cmd_count)" | awk '{ print $1 / $2 }'
}
