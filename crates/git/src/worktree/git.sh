# shellcheck shell=sh disable=SC2154
# Stands in for git on a job's PATH, to guard what no hook can. The lines above set $git and $branch.
case " $* " in *" stash "* | *" branch "*) ;; *) exec "$git" "$@" ;; esac

refuse() {
    echo "fleetlane: $1." >&2
    exit 1
}

# Runs git with the options that came before the job's own command, and then the words in $1.
ask() {
    words=$1 keep=$options
    shift
    for word; do
        shift
        if [ "$keep" -gt 0 ]; then set -- "$@" "$word"; fi
        keep=$((keep - 1))
    done
    # shellcheck disable=SC2086
    "$git" "$@" $words 2>/dev/null
}

options=0 command='' takes_value='' action='' entry=''
for word; do
    case $command:$action:$word in
    ::*)
        case $takes_value:$word in
        :-C | :-c | :--git-dir | :--work-tree | :--namespace) takes_value=yes ;;
        yes:* | :-*) takes_value='' ;;
        *) command=$word ;;
        esac
        [ -n "$command" ] || options=$((options + 1))
        ;;
    stash::*) action=$word ;;
    stash:*:[!-]*) entry=$word ;;
    branch::--copy | branch::--move) action=copy ;;
    branch::--*) ;;
    branch::-*[cCmM]*) action=copy ;;
    esac
done
case $command:$action in
branch:copy | stash:pop | stash:apply | stash:drop | stash:branch) ;;
*) exec "$git" "$@" ;;
esac
[ -n "$(ask 'config fleetlane.fenced' "$@")" ] || exec "$git" "$@"
case $action in copy | branch) refuse 'a job may not make, copy or rename a branch' ;; esac

# All worktrees share one stash, so a job gets only the entries that were made on its own branch.
own=$(ask 'stash list --format=%gd:%s' "$@" | grep -F -e ":WIP on $branch:" -e ":On $branch:" | cut -d: -f1)
case $entry in
'') [ -z "$own" ] || exec "$git" "$@" "$(echo "$own" | head -n 1)" ;;
*) ! echo "$own" | grep -qxF -e "$entry" -e "stash@{$entry}" || exec "$git" "$@" ;;
esac
refuse "this job has no such stash entry; the others are not its own"
