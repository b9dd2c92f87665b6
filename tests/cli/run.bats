#!/usr/bin/env bats
# incr run and incr env.
# shellcheck disable=SC2016,SC2154 # the quoted commands are for another shell; bats sets $stderr
load helpers

@test "incr run selects the policy in an unmodified program, without a warning" {
    STARPU_SCHED=dmdas run -0 --separate-stderr incr run -- toy
    assert_contains "$output" "policy: incremental"
    refute_contains "$stderr" incr
    assert_policy incremental
}

@test "incr run reaches a program behind a shell, and leaves no temporary file" {
    TMPDIR=. run -0 incr run sh -c 'cd / && toy'
    refute_contains "$output" warning
    assert_policy incremental
    [ -z "$(ls -A)" ]
}

@test "incr run preloads nothing on StarPU 1.4" {
    need_starpu_series 1.4
    run -0 --separate-stderr incr run -- sh -c 'echo "[$LD_PRELOAD]"'
    [ "$output" = "[]" ]
}

@test "incr run turns the cleaner off, unless the user has set it" {
    run -0 --separate-stderr incr run -- printenv STARPU_MINIMUM_CLEAN_BUFFERS
    [ "$output" = 0 ]
    STARPU_MINIMUM_CLEAN_BUFFERS=7 run -0 --separate-stderr \
        incr run -- printenv STARPU_MINIMUM_CLEAN_BUFFERS
    [ "$output" = 7 ]
}

@test "incr run passes on arguments, input and the exit status" {
    run -42 --separate-stderr incr run sh -c 'cat; printf "<%s>" "$@"; exit 42' sh --help 'a b' '' <<<in
    [ "$output" = $'in\n<--help><a b><>' ]
}

@test "incr run warns when the policy never ran" {
    run -0 --separate-stderr incr run -- true
    assert_contains "$stderr" "the incremental policy never ran"
    run -0 --separate-stderr incr run -- env STARPU_SCHED=eager toy
    assert_contains "$stderr" "the incremental policy never ran"
}

@test "incr run warns when the policy was given no task" {
    run -0 --separate-stderr incr run -- toy --pinned
    assert_contains "$stderr" "ties its tasks to workers"
}

@test "incr run names a program that it cannot start" {
    run -127 incr run -- ./missing
    [ "$output" = "incr: cannot run './missing': No such file or directory" ]
    touch plain
    run -126 incr run -- ./plain
    assert_contains "$output" "Permission denied"
}

@test "incr run still runs the program without a temporary folder" {
    TMPDIR=$PWD/missing run -0 incr run -- toy
    assert_contains "$output" "cannot check which policy runs"
    assert_contains "$output" "policy: incremental"
}

@test "incr run passes a signal on, and the program decides" {
    incr run -- sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.05; done' 2>/dev/null 3>&- &
    wait_for test -e ready
    kill -TERM $!
    status=0
    wait $! || status=$?
    [ "$status" -eq 9 ]
}

@test "incr run dies of the program's signal" {
    run -143 incr run -- sh -c 'kill -TERM $$'
    [ -z "$output" ]
}

@test "the program does not outlive a killed incr run" {
    TMPDIR=. incr run -- sh -c 'echo $$ >pid; exec sleep 200' 3>&- &
    wait_for test -s pid
    kill -KILL $!
    wait_for has_ended "$(<pid)"
}

@test "after incr env, STARPU_SCHED alone selects the policy" {
    eval "$(incr env)"
    [ -z "${STARPU_SCHED:-}${STARPU_MINIMUM_CLEAN_BUFFERS:-}" ]
    STARPU_SCHED=incremental run -0 toy
    assert_policy incremental
    run -0 toy
    assert_contains "$output" "policy: lws"
}

@test "incr env quotes a path for the shell" {
    need_starpu_series 1.4
    local folder="$PWD/it's \$(here)"
    mkdir -p "$folder/.libs"
    cp "$INCR_BUILD/incr" "$folder"
    cp "$INCR_LIBRARY" "$folder/.libs"
    eval "$("$folder/incr" env)"
    [ "$STARPU_SCHED_LIB" -ef "$folder/.libs/libstarpu-incremental.so" ]
}

@test "wrong usage of incr exits with 2 and says what to do" {
    run -2 incr
    assert_contains "$output" "incr --help"
    run -2 incr frobnicate
    assert_contains "$output" "no command 'frobnicate'"
    run -2 incr run --
    assert_contains "$output" "no program to run"
    run -2 incr run --bogus -- toy
    assert_contains "$output" "--bogus"
    run -2 incr env extra
}
