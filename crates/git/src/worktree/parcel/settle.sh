# shellcheck shell=sh disable=SC2154
# Notes what `setup` and the furniture have changed, which is not the job's work, and puts our hooks first.
set -e
cd "$work"
true >"$repo/made"
if [ -n "$has_furniture$has_setup" ]; then
    # Ignored files too, as the job may change what is ignored.
    git -c core.quotePath=false status --porcelain=v2 --untracked-files=all --ignored=matching | while IFS= read -r entry; do
        case $entry in
        # A name that would be a pattern is left to the list of changes below.
        ??*[][*?\\\"]*) continue ;;
        '? '*[!/]) printf '%s\n' "${entry#??}" >>"$repo/made" ;;
        [!?!]*) continue ;;
        esac
        printf '/%s\n' "${entry#??}"
    done >>"$repo/info/exclude"
    cp -p "$repo/index" "$repo/index.job"
    GIT_INDEX_FILE=$repo/index.job git add --all
    GIT_INDEX_FILE=$repo/index.job git diff-index --cached --no-renames "$files" >"$repo/furnished"
fi
if [ -n "$submodules" ] || [ -s "$repo/made" ]; then side_tree >"$repo/side"; fi
printf '[core]\nhooksPath = %s\n' "$repo/fence" >"$repo/fenced"
