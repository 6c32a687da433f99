#!/bin/sh
# Statistics for the numbers on standard input, one a line.
set -eu

# In some locales, sort and awk expect a decimal comma.
export LC_ALL=C

lib=$(dirname "$0")/lib
for file in "$lib"/*.sh; do
    # shellcheck source=/dev/null
    . "$file"
done

if [ $# -eq 0 ] || [ ! -f "$lib/$1.sh" ]; then
    echo "usage: tally.sh COMMAND < NUMBERS" >&2
    for file in "$lib"/*.sh; do
        echo "  $(basename "$file" .sh)" >&2
    done
    exit 2
fi

name=$1
shift
"cmd_$name" "$@"
