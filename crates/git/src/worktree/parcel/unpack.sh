# shellcheck shell=sh disable=SC2154
# Makes a private repository and its checkout from the parcel. Only kept paths survive from an earlier job.
set -e
mkdir -p "$work"
cd "$work"
git init --quiet --template= --object-format="$format" --initial-branch=fleetlane
next
git -c core.compression=0 fast-import --quiet --done
GIT_INDEX_FILE=$repo/index.job git --work-tree="$root" read-tree --reset -u refs/parcel/job
mv "$root"/git/* "$repo"
cat "$repo/settings" >>"$repo/config"
mv "$repo/boundary" "$repo/shallow"
next
git index-pack --stdin >/dev/null
exec </dev/null

clean() { eval "git clean --quiet -ffdx $kept"; }
[ -z "$kept" ] || clean 2>/dev/null || { chmod -R u+rwX . && clean; }
git read-tree --reset -u "$files"
[ ! -e "$repo/conflicts" ] || git update-index --index-info <"$repo/conflicts"
[ -z "$has_furniture" ] || GIT_INDEX_FILE=$repo/index.job git read-tree --reset -u refs/parcel/furniture
{
    printf 'delete refs/parcel/%s\n' job furniture
    [ -z "$branch" ] || echo "create $branch $tip"
    [ -n "$attached" ] || echo "update HEAD $head"
} | git -c core.hooksPath=/dev/null update-ref --no-deref --stdin
[ -z "$attached" ] || git -c core.hooksPath=/dev/null symbolic-ref HEAD "$branch"
[ ! -e "$repo/merging" ] || mv "$repo/merging" "$repo/MERGE_HEAD"
[ -z "$submodules" ] || submodule_tree >"$repo/submodules"
