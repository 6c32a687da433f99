# shellcheck shell=sh

# A bar for each number, as long as its whole part.
cmd_bars() {
    awk '{ bar = "|"; for (i = 1; i <= $1; i++) bar = bar "#"; print bar }'
}
