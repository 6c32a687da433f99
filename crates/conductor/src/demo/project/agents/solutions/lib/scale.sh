# shellcheck shell=sh

# Each number times a factor.
cmd_scale() {
    awk -v factor="${1-}" '
        BEGIN { if (factor !~ /^-?[0-9]+(\.[0-9]+)?$/) exit 2 }
        { print $1 * factor }'
}
