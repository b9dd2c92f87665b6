# Messages and logged steps, for the scripts in the folder above.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
deps=$root/.deps
# shellcheck disable=SC2034 # for the scripts that read this file
build=$root/build

warn() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    warn "$@"
    exit 1
}

die_of_usage() {
    warn "$* (see --help)"
    exit 2
}

# Prints the comment at the top of the running script.
print_help() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# show_progress TITLE LOG: on a terminal, the time so far and the log's last line; else dots.
show_progress() {
    local start=$SECONDS shown=0 width line
    width=$(stty size <&2 2>/dev/null | sed -n 's/.* \([1-9][0-9]*\)$/\1/p') || true
    while sleep 0.2 >/dev/null 2>&1 && kill -0 $$ 2>/dev/null; do
        if [ -t 2 ]; then
            line="$1... $((SECONDS - start)) s  $(tail -n 1 "$2" | tr -cd '[:print:]')"
            printf '\r%s\033[K' "${line:0:${width:-80}-1}" >&2
        elif ((SECONDS - start >= shown + 10)); then
            shown=$((shown + 10))
            printf . >&2
        fi
    done
}

stop_progress() {
    [ -z "${progress_pid:-}" ] || kill "$progress_pid" 2>/dev/null || true
    [ -z "${progress_pid:-}" ] || wait "$progress_pid" 2>/dev/null || true
    progress_pid=
}
trap stop_progress EXIT
# apt turns Ctrl-C into an ordinary failure, after which we would carry on.
trap 'echo >&2; exit 130' INT

# try_step NAME TITLE COMMAND...: runs the command with its output in .deps/logs/NAME.log. The
# shell ignores `set -e` in there, so a function given as the command chains its lines with &&.
try_step() {
    local log=$deps/logs/$1.log title=$2 start=$SECONDS status=0
    shift 2
    mkdir -p "${log%/*}" && : >"$log" || exit
    printf '%s...' "$title" >&2
    show_progress "$title" "$log" &
    progress_pid=$!
    ("$@") >>"$log" 2>&1 </dev/null || status=$?
    stop_progress
    [ ! -t 2 ] || printf '\r%s...\033[K' "$title" >&2
    if [ $status -eq 0 ]; then
        echo " done ($((SECONDS - start)) s)" >&2
    else
        echo " failed" >&2
        tail -n 12 "$log" | sed 's/^/    /' >&2
        warn "the step \"$title\" failed; its log is $log"
    fi
    return $status
}

step() {
    try_step "$@" || exit 1
}

# Whether OpenCL has a real device: a driver other than PoCL, and hardware for it.
has_gpu() {
    compgen -G '/etc/OpenCL/vendors/*.icd' | grep -qv pocl || return
    [ -e /dev/nvidiactl ] || [ -e /dev/kfd ] || [ -e /dev/dxg ] ||
        compgen -G '/dev/dri/renderD*' >/dev/null
}
