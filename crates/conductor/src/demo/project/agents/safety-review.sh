#!/bin/sh
# Stands in for a reviewing agent: it blocks a change that hands a variable to eval.
set -eu
cat >/dev/null

echo "Reading the diff for input that could run as code"
diff=$(git diff --no-color --no-ext-diff --no-prefix --unified=0 "$FLEETLANE_BASE...$FLEETLANE_HEAD")

printf '%s\n' "$diff" | awk '
    /^\+\+\+ / { file = $2; gsub(/["\\]/, "", file); next }
    /^@@ / { split($3, range, ","); line = substr(range[1], 2) - 1; next }
    /^\+/ { line++ }
    /^\+([^#]*[^#A-Za-z0-9_])?eval .*\$/ {
        findings = findings comma sprintf("{\"severity\": \"blocking\", \"file\": \"%s\", \"line\": %d, \"text\": \"%s\"}",
            file, line, "eval runs user input as shell code; pass it as data")
        comma = ", "
    }
    END { printf "{\"verdict\": \"%s\", \"findings\": [%s]}\n", (findings == "" ? "pass" : "fail"), findings }
'
