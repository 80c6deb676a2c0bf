# shellcheck shell=sh
# Arguments: PATH TARGET ...
# Once its input ends, makes each PATH a link to TARGET again, or missing if TARGET is empty.
trap '' HUP INT TERM PIPE
read -r _
while [ $# -gt 0 ]; do
    path=$1 target=$2
    shift 2
    if [ -n "$target" ]; then
        [ "$(readlink "$path")" = "$target" ] && continue
    else
        [ -e "$path" ] || [ -L "$path" ] || continue
    fi
    chmod u+wx "${path%/*}"
    # It is kept, since the user may have made it meanwhile.
    if [ -e "$path" ] || [ -L "$path" ]; then
        aside=$(mktemp -u "$path.refused-XXXXXX") && mv -T "$path" "$aside" &&
            echo "[The sandbox does not permit writing $path, so it was moved to $aside.]"
    fi
    [ -z "$target" ] || ln -sT -- "$target" "$path"
done
