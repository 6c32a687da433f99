# shellcheck shell=sh

# How many numbers there are.
cmd_count() {
    awk 'END { print NR }'
}
