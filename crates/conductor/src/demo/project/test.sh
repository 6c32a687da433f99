#!/bin/sh
# Runs every file in tests/.
set -u
cd "$(dirname "$0")" || exit

passed=0
failed=0

# expect INPUT OUTPUT COMMAND...: lines are written as words, and a refusal as "error".
expect() {
    input=$1
    wanted=$2
    shift 2
    got=$(for number in $input; do echo "$number"; done | sh tally.sh "$@" 2>/dev/null) || got=error
    got=$(printf '%s' "$got" | tr '\n' ' ')
    if [ "$got" = "$wanted" ]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAIL $file: $* of $input: expected $wanted, got $got"
    fi
}

for file in tests/*.sh; do
    # shellcheck source=/dev/null
    . "./$file"
done

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
