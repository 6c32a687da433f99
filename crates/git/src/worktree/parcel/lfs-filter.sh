# shellcheck shell=sh disable=SC2154
# Stands in for Git LFS, as the filter $1 of the path $2. It knows the contents that were sent, and passes all else on.
IFS= read -r contents <"$repo/lfs-tree"
given=$(git hash-object -w --no-filters --stdin) || exit
# shellcheck disable=SC2086
if pair=$(git rev-parse "$files:$2" "$contents:$2" 2>/dev/null); then
    set -- "$1" $pair
    case $1:$given in
    "smudge:$2") given=$3 ;;
    "clean:$3") given=$2 ;;
    esac
fi
exec git cat-file blob "$given"
