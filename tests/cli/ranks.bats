#!/usr/bin/env bats
# incr-laplace and incr-kmeans under mpirun.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program incr-laplace
    need_mpi
    cpu_only 1
}

@test "three ranks write what one process does, and one report each" {
    incr-laplace --size 53 --iterations 7 -o one.npy
    STARPU_INCREMENTAL_REPORT=run.json run -0 --separate-stderr \
        on_ranks 3 incr-laplace --size 53 --iterations 7 --tile 19 --check --json -o three.npy
    assert_json "$output" '.ranks == 3 and .tiles == [3, 3, 3] and .check == "passed"'
    assert_policy incremental
    cmp one.npy three.npy
    assert_json "$(jq -s . run.?.json)" 'map(.rank) == [0, 1, 2] and all(.tasks > 0)'
}

# figure TEXT PATTERN: the sum of the numbers that follow the pattern.
figure() {
    sed -n "s/.*$2[[:space:]]*\([0-9.]*\).*/\1/p" <<<"$1" | awk '{ sum += $1 } END { print sum }'
}

@test "by StarPU's own counts, only halos move between ranks and devices" {
    local steps=16 side=256 halo_bytes
    halo_bytes=$((steps * 2 * side * 8))
    opencl_only
    STARPU_MPI_STATS=1 STARPU_COMM_STATS=1 STARPU_PROFILING=1 STARPU_BUS_STATS=1 \
        run -0 --separate-stderr on_ranks 2 incr-laplace --size $side --iterations $steps \
        --fixed-split
    assert_policy incremental
    assert_json "$(figure "$stderr" 'TOTAL:')" ". >= $halo_bytes and . <= 1.2 * $halo_bytes"
    # A halo leaves one device and enters another. Once only, each of the 4 tiles goes there and
    # back, takes along up to 2 edges, and returns 3 reductions.
    assert_json "$(figure "$stderr" 'transfers :')" ". > 4 * $steps and . <= 4 * $steps + 4 * 7"
}

@test "a bad cell that one rank reads ends all ranks with one message, and keeps the old output" {
    seq 40 | sed 's/.*/1,2,3/; 39s/2/x/' >grid.csv
    echo old >out.npy
    run -1 --separate-stderr on_ranks 3 incr-laplace grid.csv --iterations 5 -o out.npy
    [ "$(grep -c "is not a number" <<<"$stderr")" = 1 ]
    assert_contains "$stderr" "rank 2: "
    [ -z "$output" ]
    [ "$(cat out*)" = old ]
}

@test "wrong usage is told once" {
    run -2 --separate-stderr on_ranks 2 incr-laplace --split 1,2,3
    [ "$(grep -c "one share for each rank" <<<"$stderr")" = 1 ]
}

@test "k-means on three ranks, one of them without points, gives one process's labels" {
    local arguments=(--points 450 --dimensions 3 -k 5 --max-iterations 4 --check --json) alone
    alone=$(incr-kmeans "${arguments[@]}" -o one.npy --centres one.csv)
    run -0 --separate-stderr on_ranks 3 incr-kmeans "${arguments[@]}" -o 3.npy --centres 3.csv
    assert_json "[$alone, $output]" \
        '.[1].ranks == 3 and .[0].sizes == .[1].sizes and (.[0].inertia - .[1].inertia | fabs < 1e-9)'
    assert_policy incremental
    cmp one.npy 3.npy
    cmp one.csv 3.csv
}

@test "k-means on two ranks reads its share of a file" {
    seq 600 | awk '{ print $1 * 7919 % 101 + 1e6 "," $1 % 17 }' >points.csv
    incr-kmeans points.csv -k 3 --init first --max-iterations 3 -o one.csv
    run -0 on_ranks 2 incr-kmeans points.csv -k 3 --init first --max-iterations 3 -o two.csv
    assert_policy incremental
    cmp one.csv two.csv
}

# as_task VARIABLE=VALUE... COMMAND...: one process, with what a launcher would tell it.
as_task() {
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_ess_singleton_isolated=1 timeout 120 env "$@"
}

@test "ranks that MPI does not see stop with the cause, and write nothing" {
    local told
    for told in "PMI_RANK=0 PMI_SIZE=2" "PMI_RANK=1" "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2"; do
        # shellcheck disable=SC2086 # several variables
        run -1 --separate-stderr as_task $told incr-laplace --size 9 --iterations 1 -o out.npy
        assert_contains "$stderr" "MPI sees each one alone"
    done
    run -1 --separate-stderr as_task PMI_RANK=0 PMI_SIZE=2 incr-kmeans --points 50 -o out.npy
    assert_contains "$stderr" "MPI sees each one alone"
    run -1 --separate-stderr as_task PMI_RANK=0 PMI_SIZE=2 grid-cases one-tile
    assert_contains "$stderr" "MPI sees each one alone"
    [ -z "$output$(ls)" ]
}

@test "a lone rank, a batch script and an interactive shell are not taken for unseen ranks" {
    local told
    for told in "PMI_RANK=0 PMI_SIZE=1" "SLURM_PROCID=0 SLURM_NTASKS=4" \
        "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1"; do
        # shellcheck disable=SC2086 # several variables
        run -0 --separate-stderr as_task $told incr-laplace --size 9 --iterations 1 --json
        assert_json "$output" '.ranks == 1'
        assert_policy incremental
    done
}
