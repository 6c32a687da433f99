#!/bin/sh
# Stands in for a coding agent: it copies prepared code into its worktree, a flawed draft first where there is one.
set -eu
agents=$(dirname "$0")
task=$FLEETLANE_TASK

# A real agent would work from the brief on standard input.
cat >/dev/null

if [ ! -f "$agents/solutions/lib/$task.sh" ]; then
    echo "This scripted worker knows only the demo's tasks, and $task is not one of them." >&2
    exit 1
fi

if [ "$FLEETLANE_ATTEMPT" -eq 1 ]; then
    echo "Writing lib/$task.sh and its tests"
else
    echo "Sent back: fixing lib/$task.sh"
fi
sleep 1

for file in "lib/$task.sh" "tests/$task.sh"; do
    if [ "$FLEETLANE_ATTEMPT" -eq 1 ] && [ -f "$agents/drafts/$file" ]; then
        cp "$agents/drafts/$file" "$file"
    else
        cp "$agents/solutions/$file" "$file"
    fi
done
echo "The $task command is done."
