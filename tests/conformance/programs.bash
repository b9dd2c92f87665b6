# Runs other people's programs under the policy, and sorts them by outcome:
#   scheduled   passed, and the policy was given tasks
#   started     passed, and StarPU started the policy, but every task was pinned or there was none
#   unused      passed, with a policy of its own choice or without StarPU's workers
#   skipped     exited with 77
#   excused     failed, and fails in the same way under eager or dmdas
#   failed      failed, as no peer does
# The last is tried again by the next run. The others are kept until the library changes.
# shellcheck disable=SC2154 # $work comes from the script `check`

# shellcheck source=tests/conformance/failure.bash
. "$(dirname "${BASH_SOURCE[0]}")/failure.bash"

time_limit_s=${INCR_TEST_TIME_LIMIT:-120}
launcher=() # mpirun and its options

# run_under POLICY PROGRAM LOG: in an empty folder, since some programs leave files.
run_under() {
    local folder status=0
    folder=$(mktemp -d "$work/run.XXXXXX")
    : >"$3.witness"
    (
        unset XDG_CACHE_HOME # it would outrank the STARPU_HOME that one of the programs sets
        cd "$folder" && ulimit -c 0 && TMPDIR=$folder STARPU_SCHED=$1 INCR_PRIVATE_WITNESS=$3.witness \
            timeout --foreground -k 5 "$time_limit_s" "${launcher[@]}" env LD_PRELOAD="$preload" "$2"
    ) >"$3" 2>&1 </dev/null || status=$?
    rm -rf "$folder"
    return $status
}

# peer_fails_alike PROGRAM LOG STATUS
peer_fails_alike() {
    local peer status
    for peer in eager dmdas; do
        status=0
        run_under $peer "$1" "$2.$peer" || status=$?
        [ "$(failure_of $status "$2.$peer")" != "$(failure_of "$3" "$2")" ] || return 0
    done
    return 1
}

# outcome_of PROGRAM LOG
outcome_of() {
    local status=0
    run_under incremental "$1" "$2" || status=$?
    if [ $status -eq 77 ]; then
        echo skipped
    elif [ $status -ne 0 ]; then
        peer_fails_alike "$1" "$2" $status && echo excused || echo failed
    elif grep -q '^ran incremental' "$2.witness"; then
        echo scheduled
    elif grep -q '^started incremental' "$2.witness"; then
        echo started
    elif grep -q '^declined' "$2.witness"; then
        echo failed
    else
        echo unused
    fi
}

# run_programs SUITE LIBRARY FOLDER NAME...: $preload is what each program gets in LD_PRELOAD.
run_programs() {
    local suite=$1 logs=$work/$1 folder=$3 name log outcome
    local -A count=()
    export STARPU_SCHED_LIB=$2
    cmp -s "$2" "$logs/library" || { rm -rf "$logs" && mkdir "$logs" && cp "$2" "$logs/library"; }
    for name in "${@:4}"; do
        log=$logs/${name//\//-}.log
        if [ ! -x "$folder/$name" ]; then
            outcome='not built'
        elif ! outcome=$(grep -svx failed "$log.outcome"); then
            outcome=$(outcome_of "$folder/$name" "$log" 2>/dev/null)
            echo "$outcome" >"$log.outcome"
        fi
        count[$outcome]=$((${count[$outcome]:-0} + 1))
        case $outcome in
        scheduled | started) echo "ok $suite: $name" ;;
        failed) echo "not ok $suite: $name: see $log" ;;
        *) echo "# $suite: $name: $outcome" ;;
        esac
    done
    for outcome in "${!count[@]}"; do
        echo "# $suite: ${count[$outcome]} $outcome"
    done
    # StarPU falls back to another policy without failing. Some programs submit no task at all.
    verdict "$suite: the policy scheduled most of the programs that have tasks" \
        [ $((2 * ${count[scheduled]:-0})) -gt $(($# - 3 - ${count[started]:-0})) ]
}
