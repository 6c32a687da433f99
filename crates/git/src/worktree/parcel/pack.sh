# shellcheck shell=sh disable=SC2154
# Prints the state of the checkout, an empty line, and a pack of all that was not sent. It leaves HEAD and the index alone.
set -e
cd "$work"
export GIT_DIR="$repo" GIT_WORK_TREE="$work"
commit() { git rev-parse --quiet --verify "$1^{commit}"; }
save() { git commit-tree --no-gpg-sign -m "$subject" -p "$head" "$1"; }

tip=$(commit "$branch") || tip=$(commit HEAD) || tip=$head
head=$(commit HEAD) || head=$tip
merging=$(commit MERGE_HEAD) || :
[ "$(git symbolic-ref --quiet HEAD)" != "$branch" ] || echo attached yes
git -c core.quotePath=true ls-files --unmerged | while IFS= read -r entry; do printf 'conflict %s\n' "$entry"; done

tree=$(
    export GIT_INDEX_FILE="$repo/index.$$"
    # With its time, by which git tells the files that it must read again.
    [ ! -e "$repo/index" ] || cp -p "$repo/index" "$GIT_INDEX_FILE"
    if [ -n "$last" ]; then
        # Git would take only the name of a repository that the job has made.
        git -c core.quotePath=false ls-files --others --exclude-standard | while IFS= read -r path; do
            case $path in */) rm -rf "./$path.git" ;; esac
        done
        git add --all 2>/dev/null || { chmod -R u+rX . && git add --all; } || exit
    else
        git add --all --ignore-errors 2>/dev/null || :
    fi
    leave_out && git write-tree && rm -f "$GIT_INDEX_FILE"
)
files=$(save "$tree")

aside=$(
    [ -z "$submodules" ] || { now=$(submodule_tree) && [ "$now" = "$(cat "$repo/submodules")" ]; } || save "$now"
    for state in rebase-merge/autostash rebase-apply/autostash MERGE_AUTOSTASH; do
        [ ! -e "$repo/$state" ] || cat "$repo/$state"
    done
    git rev-list --walk-reflogs refs/stash -- 2>/dev/null || :
    git for-each-ref --no-merged="$head" --no-merged="$tip" --format='%(objectname)' refs/heads
)
# shellcheck disable=SC2086
set -- $aside
while [ $# -gt "$most_aside" ]; do shift; done
printf '%s %s\n' head "$head" tip "$tip" files "$files"
[ -z "$merging" ] || echo "merging $merging"
[ $# = 0 ] || printf 'aside %s\n' "$@"
echo
# shellcheck disable=SC2086
{ printf '%s\n' "$head" "$tip" "$files" $merging "$@" && printf %s "$sent"; } | git pack-objects --quiet --revs --stdout
