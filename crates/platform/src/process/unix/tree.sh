# shellcheck shell=sh disable=SC2086 # sh has no arrays, so lists are split into words.
# Prints a row for each process, in the form that Linux gives it.
list_processes() {
    if [ -e /proc/self/stat ]; then
        cat /proc/[0-9]*/stat
    else
        # The ps of macOS gives no sessions.
        ps -A -o pid= -o ppid= -o pgid= | while read -r pid parent group; do
            echo "$pid () - $parent $group $group - - - - - - - - - - - - - - - - -"
        done
    fi
}

# signal_tree SIGNAL LEADER [PID...]
# Signals LEADER's process group, and every process whose parent, group or session is in the tree.
# Prints those that it found.
signal_tree() {
    signal=$1 leader=$2
    shift
    members=" $* "
    # Each is stopped when it is found, so that none forks or orphans a child behind the scan.
    kill -s STOP -- "$@" "-$leader"
    # Bounded, because another user's process cannot be stopped and may fork for ever.
    passes=32
    while [ $((passes -= 1)) -gt 0 ]; do
        known=$members
        table=$(list_processes)
        set -f
        IFS='
'
        for row in $table; do
            unset IFS
            # A row is "pid (name) state parent group session ...", and a name may hold anything.
            set -- ${row##*") "}
            pid=${row%% *} parent=$2 group=$3 session=$4
            # Skips the halves of a row whose name holds a newline.
            case $row in [1-9]*" ("*") "*) [ $# -gt 20 ] || continue ;; *) continue ;; esac
            # This script is in the tree when a task stops itself, and must not freeze itself.
            [ "$pid" != $$ ] || continue
            case $members in
            *" $pid "*) ;;
            *" $parent "* | *" $group "* | *" $session "*)
                kill -s STOP "$pid"
                # Children go first: a stopped group that loses its parent is sent SIGHUP.
                members=" $pid$members"
                ;;
            esac
        done
        unset IFS
        set +f
        [ "$members" = "$known" ] && break
    done
    kill -s "$signal" -- $members "-$leader"
    kill -s CONT -- $members "-$leader"
    echo $members
}
