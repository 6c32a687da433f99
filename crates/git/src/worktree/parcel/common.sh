# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts at the other end share. The lines above set their variables.
work=$root/work repo=$root/work/.git

# Unstages the changes that `setup` made to tracked files, where they are still as it left them.
leave_out() {
    [ -s "$repo/furnished" ] || return 0
    furnished="
$(cat "$repo/furnished")
"
    git diff-index --cached --no-renames "$files" | while IFS= read -r change; do
        case $furnished in *"
$change
"*)
            # shellcheck disable=SC2086
            set -- ${change%%	*}
            printf '%s %s\t%s\n' "${1#:}" "$3" "${change#*	}"
            ;;
        esac
    done | git update-index --index-info
}

# The tree of the files that are no part of the job's work, though it may edit them: submodules', and those of `setup`.
side_tree() (
    export GIT_INDEX_FILE="$repo/index.side.$$"
    [ -z "$submodules" ] || eval "git --literal-pathspecs add --ignore-errors -- $submodules" 2>/dev/null || :
    git update-index --add --remove --stdin <"$repo/made" 2>/dev/null || :
    git write-tree
    rm -f "$GIT_INDEX_FILE"
)
