# shellcheck shell=sh disable=SC2086 # sh has no arrays, so lists are split into words.
# Keeps a list of the running commands, and kills them when its input ends.
trap '' HUP INT TERM
running=
while read -r event ticket leader; do
    case $event in
    started) running="$running $ticket:$leader" ;;
    finished)
        set -- $running
        running=
        for entry; do
            [ "${entry%:*}" = "$ticket" ] || running="$running $entry"
        done
        ;;
    esac
done
for entry in $running; do
    signal_tree KILL "${entry#*:}"
done
