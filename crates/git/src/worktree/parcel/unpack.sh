# shellcheck shell=sh disable=SC2154
# Makes a private repository and its checkout from the parcel. Only kept paths survive from an earlier job.
set -e
mkdir -p "$work"
cd "$work"
[ ! -f .git/index ] || mv .git/index "$root/earlier"
rm -rf .git
git init --quiet --template= --object-format="$format" --initial-branch=fleetlane
# Files that were tracked for the earlier job are no cache, wherever they lie.
[ ! -e "$root/earlier" ] || GIT_INDEX_FILE=$root/earlier git read-tree --reset -u "$(git mktree </dev/null)" || :
next
git -c core.compression=0 fast-import --quiet --done
GIT_INDEX_FILE=$repo/index.job git --work-tree="$root" read-tree --reset -u refs/parcel/job
mv "$root"/git/* "$repo"
cat "$repo/settings" >>"$repo/config"
[ -z "$has_lfs" ] || printf '[filter "parcel"]\nclean = sh %s clean %%f\nsmudge = sh %s smudge %%f\n' \
    "$repo/lfs-filter" "$repo/lfs-filter" >>"$repo/config"
mv "$repo/boundary" "$repo/shallow"
next
git index-pack --stdin >/dev/null
exec </dev/null

clean() { eval "git clean --quiet -ffdx $kept"; }
[ -z "$kept" ] || clean 2>/dev/null || { chmod -R u+rwX . && clean; }
[ -z "$has_lfs" ] || git rev-parse refs/parcel/lfs >"$repo/lfs-tree"
git read-tree --reset -u "$files"
[ ! -e "$repo/conflicts" ] || git update-index --index-info <"$repo/conflicts"
[ -z "$has_furniture" ] || GIT_INDEX_FILE=$repo/index.furniture git read-tree --reset -u refs/parcel/furniture
{
    printf 'delete refs/parcel/%s\n' job furniture lfs
    [ -z "$branch" ] || echo "create $branch $tip"
    [ -n "$attached" ] || echo "update HEAD $head"
} | git -c core.hooksPath=/dev/null update-ref --no-deref --stdin
[ -z "$attached" ] || git -c core.hooksPath=/dev/null symbolic-ref HEAD "$branch"
[ ! -e "$repo/merging" ] || mv "$repo/merging" "$repo/MERGE_HEAD"
