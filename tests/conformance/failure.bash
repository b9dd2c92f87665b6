# A failure is excused only if one of StarPU's own policies fails in the same way.

# failure_of STATUS LOG: what two failures must have in common. That is the status, and the first
# failed assertion or abort. Without one, it is the program's last words less their numbers and
# temporary folders, unless a signal or the time limit cut it short.
failure_of() {
    echo "status $1"
    grep -a -m 1 -oE '[^ /]+:[0-9]+: [^ ]+: Assertion|^\[starpu\]\[abort\].*' "$2" && return
    [ "$1" -ge 124 ] ||
        grep -avE '^$|^\[starpu\].*[Ww]arning|^step ' "$2" | tail -n 1 |
        sed -E 's,[._][[:alnum:]]{6}/,/,g; s/0x[0-9a-f]+|[0-9]+//g'
    return 0
}
