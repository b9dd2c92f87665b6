#include "scheduler/report/summary.h"

#include "scheduler/report/limit.h"
#include "scheduler/report/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    NAME_COLUMNS = 40
};

static struct incr_text duration(double time_us)
{
    return incr_duration_us(time_us >= 0.005 ? time_us : NAN);
}

static void write_row(const struct incr_run *run, const struct incr_codelet *codelet, int device,
                      int name_width, FILE *file)
{
    const struct incr_row row = incr_row_of(run, codelet, device);
    const struct incr_usage *usage = row.usage;
    char uncertainty[16] = "";
    double doubt;
    const double learned_us = incr_typical_us(run, codelet, device, &doubt);
    if (learned_us)
        snprintf(uncertainty, sizeof uncertainty, "+-%.0f%%", ceil(100 * doubt));
    struct incr_text name = incr_printable(device ? "" : codelet->name);
    name.letters[incr_cut_bytes(name.letters, NAME_COLUMNS)] = '\0';
    for (const char *byte = name.letters; *byte; byte++)
        name_width += incr_is_inside_letter(*byte); /* printf pads by bytes */
    fprintf(file, "  %-*s  %-8s %9" PRIu64 " %5.1f%% %10s %-6s %10s %7" PRIu64 "%s%s\n", name_width,
            name.letters, run->labels[device].name, usage->tasks, 100 * row.share,
            duration(learned_us).letters, uncertainty,
            duration(usage->tasks ? usage->transfer_us / usage->tasks : 0).letters, usage->probes,
            row.left_out ? "  left out: " : "", row.left_out ? row.left_out : "");
}

static void write_codelets(const struct incr_run *run, FILE *file)
{
    const struct incr_knowledge *knowledge = run->knowledge;
    int width = strlen("codelet");
    for (int i = 0; i < knowledge->codelet_count; i++)
        width = fmax(width, strnlen(knowledge->codelets[i]->name, NAME_COLUMNS));
    fprintf(file, "  %-*s  %-8s %9s %6s %-17s %10s %7s\n", width, "codelet", "device", "tasks",
            "share", "  learned time", "transfer", "probes");
    for (int i = 0; i < knowledge->codelet_count; i++)
        if (incr_codelet_tasks(run, knowledge->codelets[i]))
            for (int d = 0; d < knowledge->machine.device_count; d++)
                write_row(run, knowledge->codelets[i], d, width, file);
}

static void write_devices(const struct incr_run *run, FILE *file)
{
    const struct incr_machine *machine = &run->knowledge->machine;
    for (int d = 0; d < machine->device_count; d++) {
        const struct incr_device *device = &machine->devices[d];
        const double idle_us = incr_device_idle_us(run, d);
        const double percent = 100 / fmax(device->compute_us + device->transfer_us + idle_us, 1e-9);
        fprintf(file, "  %s: %.0f%% computing, %.0f%% waiting for data, %.0f%% idle; ",
                run->labels[d].name, percent * device->compute_us, percent * device->transfer_us,
                percent * idle_us);
        if (run->crowding[d].preempted >= INCR_NOTABLE_PREEMPTION)
            fprintf(file, "off its cores %.0f%% of the time; ", 100 * run->crowding[d].preempted);
        fprintf(file, "%s\n", incr_printable(run->labels[d].model).letters);
        if (device->accelerator || device->workers == 1)
            continue;
        const double aside = device->aside_us / fmax(incr_run_elapsed_us(run), 1);
        fprintf(file, "  %s: %.1f of %d cores were of use", run->labels[d].name,
                incr_cores_of_use(run, d), device->workers);
        if (aside >= 0.05)
            fprintf(file, ", and %.1f stood aside for the thread that submits", aside);
        fputc('\n', file);
    }
}

static void write_traffic(const struct incr_run *run, FILE *file)
{
    const struct incr_machine *machine = &run->knowledge->machine;
    INCR_EACH_BIT (node, machine->remote_nodes) {
        double in_bytes = 0, out_bytes = 0;
        for (int other = 0; other < machine->node_count; other++) {
            in_bytes += run->moved_bytes[other][node];
            out_bytes += run->moved_bytes[node][other];
        }
        if (in_bytes || out_bytes)
            fprintf(file, "  %s received %.1f MB and sent %.1f MB\n",
                    run->labels[machine->nodes[node].device].name, in_bytes / 1e6, out_bytes / 1e6);
    }
}

static void write_limit(const struct incr_run *run, FILE *file)
{
    const struct incr_limit *limit = run->limit;
    const struct incr_path *path = &limit->path;
    const struct incr_machine *machine = &run->knowledge->machine;
    double compute_us = 0, preempted_us = 0;
    for (int d = 0; d < machine->device_count; d++) {
        compute_us += machine->devices[d].compute_us;
        preempted_us += machine->devices[d].compute_us * run->crowding[d].preempted;
    }
    fprintf(file, "  limited by %s: %s", incr_cause_words(limit->cause).name,
            incr_cause_meaning(limit->cause, preempted_us / compute_us).letters);
    if (limit->cause == INCR_CAUSE_PATH && path->length_us > 0)
        fprintf(file, "; %.0f%% of that path is %s", 100 * path->parts[0].time_us / path->length_us,
                incr_printable(run->knowledge->codelets[path->parts[0].codelet]->name).letters);
    if (limit->cause == INCR_CAUSE_PATH && limit->linked_by)
        fputs(incr_chain_words(limit->chain_tasks, limit->linked_by, limit->chain_bytes).letters,
              file);
    fprintf(file, "\n  lower bounds: work %s, critical path %s, links %s\n",
            duration(limit->work_us).letters, duration(path->length_us).letters,
            duration(limit->links_us).letters);
}

void incr_report_write_summary(const struct incr_run *run, FILE *file)
{
    flockfile(file);
    fprintf(file, "starpu-incremental: the incremental policy ran %" PRIu64 " tasks",
            incr_run_tasks(run));
    if (incr_run_elapsed_us(run))
        fprintf(file, " in %s", duration(incr_run_elapsed_us(run)).letters);
    if (run->rank >= 0)
        fprintf(file, " on rank %d (%s)", run->rank, run->host);
    fputc('\n', file);
    if (incr_run_elapsed_us(run)) {
        write_codelets(run, file);
        write_devices(run, file);
        write_traffic(run, file);
    }
    if (run->limit)
        write_limit(run, file);
    if (run->knowledge->machine.node_count > 1)
        fputs(run->cleaner_off
                  ? "  StarPU's background cleaner is off (STARPU_MINIMUM_CLEAN_BUFFERS=0)\n"
                  : "  StarPU's background cleaner is on: STARPU_MINIMUM_CLEAN_BUFFERS=0 saves its "
                    "transfers\n",
              file);
    funlockfile(file);
}
