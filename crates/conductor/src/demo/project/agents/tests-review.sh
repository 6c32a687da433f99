#!/bin/sh
# Stands in for a reviewing agent: it blocks a change to a command that adds no test of it.
set -eu
cat >/dev/null

echo "Reading the diff for commands without tests"
diff=$(git diff --no-color --no-ext-diff --no-prefix --unified=0 "$FLEETLANE_BASE...$FLEETLANE_HEAD")

printf '%s\n' "$diff" | awk '
    /^\+\+\+ / { file = $2; if (file ~ /^lib\//) changed[substr(file, 5)] = 1 }
    /^\+expect / && file ~ /^tests\// { tested[substr(file, 7)] = 1 }
    END {
        for (name in changed) {
            if (name in tested) continue
            findings = findings comma sprintf("{\"severity\": \"blocking\", \"file\": \"lib/%s\", \"text\": \"%s\"}",
                name, "this change adds no test to tests/" name)
            comma = ", "
        }
        printf "{\"verdict\": \"%s\", \"findings\": [%s]}\n", (findings == "" ? "pass" : "fail"), findings
    }
'
