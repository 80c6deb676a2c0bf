# shellcheck shell=sh disable=SC2086 # sh has no arrays, so lists are split into words.
# Arguments: TENTHS LEADER [PID...]
# Sends their trees SIGTERM, and kills what is left of them after TENTHS tenths of a second.
tenths=$1 leader=$2
shift 2
left=$*
# A runaway command may have left no room for the processes that a scan needs.
trap 'kill -s KILL -- "-$leader"' EXIT
if [ "$tenths" -gt 0 ]; then
    left=$(signal_tree TERM "$leader" $left)
fi
# The shell may die at once while the tool that it started is still tidying up.
while [ $((tenths -= 1)) -ge 0 ]; do
    set -- $left
    left=
    for pid; do
        kill -s 0 "$pid" && left="$left $pid"
    done
    [ -n "$left" ] || kill -s 0 -- "-$leader" || exit
    sleep 0.1
done
signal_tree KILL "$leader" $left
