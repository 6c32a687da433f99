# shellcheck shell=sh

# The main statistics, one a line.
cmd_summary() {
    numbers=$(cat)
    [ -n "$numbers" ] || return 1
    for statistic in count mean median range; do
        echo "$statistic=$(echo "$numbers" | "cmd_$statistic")"
    done
}
