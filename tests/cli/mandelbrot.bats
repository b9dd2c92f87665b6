#!/usr/bin/env bats
# incr-mandelbrot, and through it the output files that all applications share.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program incr-mandelbrot
}

# The set's area is 1.507, and the default region's is 7.68.
draw_and_check() {
    run -0 --separate-stderr incr-mandelbrot --width 203 --max-iterations 333 --tile 7 --check \
        --json "$@"
    assert_json "$output" '.check == "passed" and .height == 152 and .seconds > 0'
    assert_json "$output" '.inside / .width / .height * 7.68 | . > 1.48 and . < 1.56'
    assert_json "$output" '.policy == "incremental"'
    assert_policy incremental
}

@test "CPUs alone match the serial version" {
    draw_and_check
    draw_and_check --precision single
}

@test "a device alone matches the serial version" {
    opencl_only
    draw_and_check
    draw_and_check --precision single
    assert_json "$output" '.cpu_workers == 0 and .opencl_workers == 1'
}

@test "CPU and device together match the serial version" {
    hybrid
    draw_and_check
    assert_json "$output" '.cpu_workers == 1 and .opencl_workers == 1'
}

@test "STARPU_SCHED overrides the default policy" {
    use_policy dmdas
    run -0 --separate-stderr incr-mandelbrot --width 40 --json
    assert_json "$output" '.policy == "dmdas"'
    assert_policy dmdas
}

@test "a pixel is sampled at its centre" {
    # From c = 0.5, z is 0.5, 0.75, 1.06, 1.63 and then 3.15. From c = -0.5, it stays.
    run -0 --separate-stderr incr-mandelbrot --region -1,1,-0.5,0.5 --width 2 \
        --max-iterations 100 --json
    assert_json "$output" '.height == 1 and .inside == 1 and .iterations == 104'
}

@test "the picture is a PNG of the size asked for, whatever the tiles" {
    incr-mandelbrot --width 258 --height 31 --tile 1 -o a.png
    incr-mandelbrot --width 258 --height 31 --tile 1000 -o b.png
    cmp a.png b.png
    [ "$(od -An -tu1 -j12 -N12 a.png | xargs)" = "73 72 68 82 0 0 1 2 0 0 0 31" ]
    [ "$(ls)" = $'a.png\nb.png' ]
}

@test "wrong usage names the option" {
    for wrong in --region=1,2,3 --region=1,0,0,1 --region=0,nan,0,1 \
        --region=1,1.00000000000001,0,1e-14 --width=0 --height=2.5 \
        --max-iterations=-1 --tile=x --precision=half; do
        run -2 incr-mandelbrot "$wrong"
        assert_contains "$output" "incr-mandelbrot: ${wrong%=*}"
    done
}

@test "a size beyond memory, a missing folder and a full disk are named" {
    run -1 incr-mandelbrot --width 1e6 --height 1e6 -o huge.png
    assert_contains "$output" "not enough memory for 1000000 x 1000000 pixels"
    run -1 incr-mandelbrot -o nowhere/a.png
    assert_contains "$output" "cannot write nowhere/a.png: No such file"
    run -1 incr-mandelbrot --width 200 -o /dev/full
    assert_contains "$output" "cannot write /dev/full: No space left"
    [ -z "$(ls -A)" ]
}

@test "a device that takes a real share is not called left out, though its tiles are all probes" {
    hybrid
    incr run --report run.json -- incr-mandelbrot --width 960
    assert_json "$(cat run.json)" \
        'all(.codelets[].devices[]; .left_out == null or .share < 0.05 or .tasks <= 2)'
    assert_policy incremental
}

@test "Ctrl-C keeps the old file and leaves no other" {
    echo old >a.png
    cpu_only 1
    # A shell starts its background jobs with SIGINT ignored.
    env --default-signal=INT incr-mandelbrot --max-iterations 1e9 -o a.png 3>&- &
    for _ in {1..600}; do
        grep -qs '^CPU' /proc/$!/task/*/comm && break
        sleep 0.05
    done
    unfinished=(a.png.*)
    kill -INT $!
    status=0
    wait $! || status=$?
    [ "$status" -eq 130 ]
    assert_contains "${unfinished[0]}" a.png.incr-0.part
    [ "$(ls -A)" = a.png ]
    [ "$(cat a.png)" = old ]
}
