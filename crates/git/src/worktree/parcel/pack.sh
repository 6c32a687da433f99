# shellcheck shell=sh disable=SC2030,SC2031,SC2154
# Prints the state of the checkout, an empty line, and a pack of all that was not sent. It leaves HEAD and the index alone.
set -e
cd "$work"
export GIT_DIR="$repo" GIT_WORK_TREE="$work"
commit() { git rev-parse --quiet --verify "$1^{commit}"; }
save() { git commit-tree --no-gpg-sign -m "$subject" -p "$head" "$1"; }
put_aside() { mkdir -p "$root/nested/$1" && rm -rf "./$1/.git" "$root/nested/$1" && mv "./$1" "$root/nested/$1"; }

tip=$(commit "$branch") || tip=$(commit HEAD) || tip=$head
head=$(commit HEAD) || head=$tip
merging=$(commit MERGE_HEAD) || :
[ "$(git symbolic-ref --quiet HEAD)" != "$branch" ] || echo attached yes
git -c core.quotePath=true ls-files --unmerged >"$repo/unmerged.$$"
while IFS= read -r entry; do printf 'conflict %s\n' "$entry"; done <"$repo/unmerged.$$"

tree=$(
    export GIT_INDEX_FILE="$repo/index.$$"
    # With its time, by which git tells the files that it must read again.
    [ ! -e "$repo/index" ] || cp -p "$repo/index" "$GIT_INDEX_FILE"
    if [ -n "$last" ]; then
        # Git would take only the name of a repository that the job has made, so its files are put aside.
        git -c core.quotePath=false ls-files --others --exclude-standard | while IFS= read -r path; do
            case $path in */) put_aside "${path%/}" ;; esac
        done
        git add --all 2>/dev/null || { chmod -R u+rX . && git add --all; } || exit
    else
        git add --all --ignore-errors 2>/dev/null || :
    fi
    leave_out && git write-tree && rm -f "$GIT_INDEX_FILE"
)
files=$(save "$tree")

aside=$(
    export GIT_INDEX_FILE="$repo/index.aside.$$"
    if [ -e "$repo/side" ]; then
        git diff-tree -r --no-renames --diff-filter=d "$(cat "$repo/side")" "$(side_tree)" |
            while read -r _ mode _ id _ path; do printf '%s %s\t%s\n' "$mode" "$id" "$path"; done |
            git update-index --index-info
    fi
    [ ! -d "$root/nested" ] || git -C "$root/nested" --work-tree=. add --ignore-removal --ignore-errors . 2>/dev/null || :
    [ -z "$(git ls-files)" ] || save "$(git write-tree)"
    rm -f "$GIT_INDEX_FILE"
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
{
    printf '%s\n' "$head" "$tip" "$files" $merging "$@"
    while read -r mode id _; do [ "$mode" = 160000 ] || echo "$id"; done <"$repo/unmerged.$$"
    printf %s "$sent"
} | git pack-objects --quiet --revs --stdout
