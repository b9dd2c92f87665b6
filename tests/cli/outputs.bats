#!/usr/bin/env bats
# Where output goes, for each kind of writer: an application, the policy and incr.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load helpers
load reports

setup() {
    common_setup
    need_program incr-kmeans
    cpu_only 1
    make_report "$BATS_TEST_TMPDIR/run.json"
}

# Each of these writes to the name that it is given, and its output contains its mark.
declare -gA marks=([centres]=12345 [report]=format_version [page]="</html>")

centres() {
    incr-kmeans - -k 1 --centres "$1" <<<12345
    assert_policy incremental
}

report() {
    incr run --report "$1" -- toy
    assert_policy incremental
}

page() {
    incr report "$BATS_TEST_TMPDIR/run.json" -o "$1"
}

# assert_log WRITER: job.log has its first line, the writer's output, and its last line.
assert_log() {
    [ "$(sed -n '1p;$p' job.log)" = $'{before\nafter' ] || fail "$1 damaged the log"
    grep -qF "${marks[$1]}" job.log
}

@test "a log that a descriptor leads to is added to, however it was opened and named" {
    local writer
    ln -s /dev/stdout link
    for writer in "${!marks[@]}"; do
        echo "{before" >job.log
        { $writer /dev/stdout && echo after; } >>job.log
        assert_log "$writer"
        { echo "{before" && $writer link && echo after; } >job.log
        assert_log "$writer"
        { echo "{before" >&7 && $writer /dev/fd/7 && echo after >&7; } 7>job.log
        assert_log "$writer"
    done
    [ "$(ls)" = $'job.log\nlink' ]
    [ -L link ]
}

@test "a report follows what the program printed, and a rank is not added to a descriptor" {
    PMI_RANK=3 report /proc/self/fd/1 >job.log
    assert_contains "$(head -n 1 job.log)" "policy: incremental"
    grep -q '"rank": 3' job.log
}

@test "a named pipe is written, and stays one" {
    local writer
    mkfifo pipe
    for writer in "${!marks[@]}"; do
        timeout 60 cat pipe >received 3>&- &
        $writer pipe
        wait $!
        grep -qF "${marks[$writer]}" received
        [ -p pipe ]
    done
}

@test "a link stays a link, and its file is made, or replaced with the same permissions" {
    local writer
    mkdir folder
    ln -s target folder/link
    for writer in "${!marks[@]}"; do
        $writer folder/link
        echo earlier >folder/target
        chmod 640 folder/target
        $writer folder/link
        [ "$(stat -c %F:%a folder/*)" = $'symbolic link:777\nregular file:640' ]
        grep -qF "${marks[$writer]}" folder/target
        run -1 grep -x earlier folder/target
        rm folder/target
    done
}

@test "a name of 255 bytes works, and a longer one is refused" {
    local writer name
    name=$(printf 'é%.0s' {1..127})x
    for writer in "${!marks[@]}"; do
        $writer "$name"
        grep -qF "${marks[$writer]}" "$name"
        rm "$name"
        run $writer "x$name"
        assert_contains "$output" "File name too long"
        [ -z "$(ls)" ]
    done
}

@test "a descriptor that is open for reading is refused, and its file is unharmed" {
    echo input >input
    run -1 page /dev/stdin <input
    assert_contains "$output" "cannot write /dev/stdin: Bad file descriptor"
    [ "$(<input)" = input ]
}

@test "two outputs cannot share a file, however it is spelled" {
    local other
    mkdir folder
    ln -s out.csv link.csv
    for other in out.csv ./out.csv folder/../out.csv link.csv; do
        run -2 --separate-stderr incr-kmeans - -k 1 -o out.csv --centres "$other" <<<12345
        assert_contains "$stderr" "two outputs name one file: out.csv and $other"
        [ "$(ls)" = $'folder\nlink.csv' ]
    done
    incr-kmeans - -k 1 -o out.csv --centres folder/out.csv <<<12345
    assert_policy incremental
    grep -q 12345 folder/out.csv
}
