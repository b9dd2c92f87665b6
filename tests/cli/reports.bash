# Reports with chosen figures, for the commands that read them.

# make_report FILE [KEY=JSON...]: one codelet on 4 cores and a GPU. By default a task has 1e6 flops,
# a core takes 1000 us and the GPU 250, each does half of 800 tasks, and nothing idles.
make_report() {
    local file=$1 setting settings=()
    for setting in "${@:2}"; do settings+=(--argjson "${setting%%=*}" "${setting#*=}"); done
    jq -n "${settings[@]}" '
        ({host: "node", rank: null, name: "step", cpu_tasks: 400, gpu_tasks: 400, cpu_us: 1000,
          gpu_us: 250, wait_us: 0, lost_us: 0, backlog: 1, size: 1e6, unit: "flops"} + $ARGS.named) as $s
        | [{name: "cpu", kind: "cpu", workers: 4, tasks: $s.cpu_tasks, us: $s.cpu_us, wait: 0},
           {name: "opencl0", kind: "opencl", workers: 1, tasks: $s.gpu_tasks, us: $s.gpu_us,
            wait: $s.wait_us}]
        | map(select(.tasks > 0))
        | ((map(.tasks * (.us + .wait) / .workers) | max) + $s.lost_us) as $elapsed
        | {format_version: 1, policy: "incremental", host: $s.host, rank: $s.rank,
           starpu_version: "1.4.7", cleaner: false, tasks: map(.tasks) | add, started_us: 0,
           elapsed_us: $elapsed, backlog_us: ($s.backlog * $elapsed), timeline: [],
           devices: map({name, kind, number: 0, model: .name, workers, overhead_us: 0,
                         compute_us: (.tasks * .us), transfer_us: (.tasks * .wait)}),
           codelets: [{id: 0, name: $s.name, size: $s.size, unit: $s.unit,
               devices: map({device: .name, kind, tasks, probes: 1, mean_us: .us, learned_us: .us,
                   uncertainty: 0.01, transfer_us: .wait, fetch_us: .wait, left_out: null,
                   sizes: [{size: $s.size, unit: $s.unit, tasks, learned_us: .us,
                            uncertainty: 0.01}]})}]}
    ' >"$file"
}

# assert_near JSON FILTER VALUE: the filter's number is within 1% of the value.
assert_near() {
    assert_json "$1" "($2) / $3 - 1 | fabs < 0.01"
}
