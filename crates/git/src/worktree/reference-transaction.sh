# shellcheck shell=sh disable=SC2154
# Git asks this hook before it changes any ref. The lines above set $lane and $own_hook.
refuse() {
    echo "fleetlane: this job may not $1." >&2
    [ -z "$lane" ] || echo "Commit on ${lane#refs/heads/}, and Fleetlane will merge it." >&2
    exit 1
}

updates=
while read -r old new ref; do
    updates="$updates$old $new $ref
"
    [ "$1" = prepared ] || continue
    case $ref in
    "$lane") case $new in *[!0]*) ;; *) refuse "delete $ref" ;; esac ;;
    # Dropping the last entry also deletes the ref, but has emptied its log by then.
    refs/stash) case $new in *[!0]*) ;; *) [ -z "$(git stash list)" ] || refuse "clear everyone's stash" ;; esac ;;
    refs/heads/* | refs/tags/* | refs/replace/* | refs/fleetlane/*) refuse "change $ref" ;;
    esac
done
[ -z "$own_hook" ] || printf %s "$updates" | "$own_hook" "$@"
