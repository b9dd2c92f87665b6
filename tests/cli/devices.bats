#!/usr/bin/env bats
# incr devices.
load helpers
load reports

setup() {
    common_setup
    export STARPU_HOME=$BATS_FILE_TMPDIR XDG_CACHE_HOME=$BATS_FILE_TMPDIR
}

two_devices() {
    need_part OPENCL
    use_device 1
    export STARPU_HOSTNAME=two-devices STARPU_NOPENCL=2 STARPU_OPENCL_ONLY_ON_CPUS=1
    export POCL_DEVICES="basic pthread"
    [ "$(calibrate_once)" = 2 ] || skip "PoCL does not give two devices"
}

@test "the list agrees with StarPU on which devices are used" {
    two_devices
    export STARPU_NOPENCL=1 STARPU_WORKERS_OPENCLID=1
    run -0 incr devices --json
    assert_json "$output" '[.opencl[] | select(.used).name] == ["opencl1"]'
    assert_json "$output" '.opencl[] | select(.name == "opencl0")
        | .memory_bytes > 0 and .fp64 and .vendor != "" and (.cause | test("OPENCLID"))'
    assert_json "$output" '.cpu.cores > 0 and .cpu.workers == 1'
    incr run --report run.json -- toy
    assert_json "$(cat run.json)" '[.devices[].name] | sort == ["cpu", "opencl1"]'
}

@test "a CPU device and a missing driver each get their cause and fix" {
    two_devices
    unset STARPU_OPENCL_ON_CPUS STARPU_OPENCL_ONLY_ON_CPUS
    run -0 incr devices
    assert_contains "$output" "fix: set STARPU_OPENCL_ON_CPUS=1"
    OCL_ICD_VENDORS=$PWD run -0 incr devices
    assert_contains "$output" "no OpenCL driver (ICD)"
}

@test "more workers than StarPU was built for are told which option to raise" {
    STARPU_NCPU=9000 STARPU_BACKOFF_MAX=2 run -0 incr devices
    assert_contains "$output" "--enable-maxcpus"
}

@test "two unequal devices are ranked, and the printed environment selects the better" {
    two_devices
    export STARPU_NCPU=0
    run -0 --separate-stderr incr devices -- paced --tasks=4 --opencl=400000,200
    assert_policy incremental
    assert_contains "$output" "1. opencl1"
    assert_contains "$output" "2. opencl0"
    eval "$(grep '^export ' <<<"$output")"
    incr run --report run.json -- paced --tasks=1 --opencl=1
    assert_json "$(cat run.json)" '[.devices[].name] == ["opencl1"]'
}

@test "the exports select the set that is named, whatever the next shell has set" {
    hybrid
    STARPU_HOSTNAME=cpus STARPU_NOPENCL=0 run -0 --separate-stderr incr devices -- paced --tasks=4
    assert_policy incremental
    assert_contains "$output" "Best set: cpu,"
    refute_contains "$output" ON_CPUS
    unset STARPU_NOPENCL
    export STARPU_NCPU=0 STARPU_HOSTNAME=cpus
    eval "$(grep '^export ' <<<"$output")"
    incr run --report run.json -- paced --tasks=1
    assert_json "$(cat run.json)" '[.devices[] | [.name, .workers]] == [["cpu", 1]]'
}

@test "transfers count in the ranking, and hosts are ranked on equal work" {
    make_report a.json host='"slow-bus"' gpu_us=10 wait_us=30000 gpu_tasks=4
    make_report b.json host='"good"' cpu_tasks=4000 gpu_tasks=4000
    run -0 incr devices a.json b.json --json
    assert_json "$output" '[.hosts[] | [.host, .best_set]]
        == [["good", ["cpu", "opencl0"]], ["slow-bus", ["cpu"]]]'
    assert_near "$output" '.hosts[0].seconds' 0.0505
    assert_json "$output" '.hosts[1] | .environment == {STARPU_NCPU: "4", STARPU_NCUDA: "0",
        STARPU_NHIP: "0", STARPU_NOPENCL: "0"}
        and [.codelets[0].devices[].device] == ["cpu", "opencl0"]'
    make_report b.json host='"good"' name='"other"'
    run -1 incr devices a.json b.json
    assert_contains "$output" "runs of one program"
}

@test "a program that fails is quoted, and nothing is left behind" {
    TMPDIR=. run -1 incr devices -- sh -c 'echo no input >&2; exit 4'
    assert_contains "$output" "status 4: no input"
    [ -z "$(ls -A)" ]
}

@test "one task is a full tile of the run that is ranked, in whatever order the reports come" {
    make_report small.json size=1e4 cpu_us=10 gpu_us=2.5
    make_report large.json
    # Most of the large run's tasks are edge tiles.
    jq '.codelets[0] |= (.size = 10 | .devices[0] |= (.sizes += [.sizes[0] + {size: 10, tasks: 1200}]
        | .tasks = 1600 | .mean_us = 250))' large.json >edges.json
    for reports in "small.json large.json" "large.json small.json" edges.json; do
        # shellcheck disable=SC2086 # one or two names
        run -0 incr devices --json $reports
        assert_near "$output" '.hosts[0].codelets[0].devices[] | select(.device == "cpu").task_us' 1000
    done
}
