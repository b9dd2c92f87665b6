/* json_pack() takes over the values given to "o", and fails if one is NULL, so a failed
 * allocation anywhere makes the whole report NULL and leaks nothing. */
#include "scheduler/report/json.h"

#include "scheduler/report/limit.h"
#include "scheduler/report/text.h"

#include <math.h>

enum {
    FORMAT_VERSION = 1
};

static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *real_if(bool known, double value)
{
    return incr_json_figure(known ? value : NAN);
}

static const char *unit_name(enum incr_unit unit)
{
    static const char *const names[] = {[INCR_UNIT_BYTES] = "bytes",
                                        [INCR_UNIT_FLOPS] = "flops",
                                        [INCR_UNIT_SIZE_BASE] = "size_base"};
    return names[unit];
}

static json_t *sizes_json(const struct incr_codelet *codelet, int device)
{
    json_t *sizes = json_array();
    for (const struct incr_class *class = codelet->classes; class; class = class->next)
        for (int i = 0; i < codelet->implementations; i++) {
            const struct incr_cell *cell = incr_cell_of(class, device, i);
            if (!cell->tasks)
                continue;
            const double work = cell->work / cell->tasks;
            sizes = append(sizes, json_pack("{sf ss si sI sf sf sf sf}", "size", work, "unit",
                                            unit_name(class->unit), "implementation", i, "tasks",
                                            (json_int_t)cell->tasks, "mean_us",
                                            cell->time_us / cell->tasks, "learned_us",
                                            cell->rate.mean * work, "uncertainty",
                                            incr_average_uncertainty(&cell->rate), "spread",
                                            (double)cell->rate.spread));
        }
    return sizes;
}

static json_t *row_json(const struct incr_run *run, const struct incr_codelet *codelet, int device)
{
    const struct incr_row row = incr_row_of(run, codelet, device);
    const struct incr_usage *usage = row.usage;
    const double tasks = fmax(usage->tasks, 1);
    return json_pack(
        "{ss ss sI sf sf so so sf sf sI ss? so}", "device", run->labels[device].name, "kind",
        run->labels[device].kind, "tasks", (json_int_t)usage->tasks, "share", row.share, "mean_us",
        usage->compute_us / tasks, "learned_us", real_if(row.learned_us, row.learned_us),
        "uncertainty", real_if(row.learned_us, row.uncertainty), "transfer_us",
        usage->transfer_us / tasks, "fetch_us", usage->fetch_us / tasks, "probes",
        (json_int_t)usage->probes, "left_out", row.left_out, "sizes", sizes_json(codelet, device));
}

static json_t *codelet_json(const struct incr_run *run, const struct incr_codelet *codelet)
{
    json_t *rows = json_array();
    for (int d = 0; d < run->knowledge->machine.device_count; d++)
        rows = append(rows, row_json(run, codelet, d));
    const struct incr_class *class = incr_commonest_class(run, codelet);
    return json_pack("{si so ss? sI sf ss so}", "id", codelet->index, "name",
                     incr_json_text(codelet->name), "maker", run->maker_of(codelet->key), "tasks",
                     (json_int_t)incr_codelet_tasks(run, codelet), "size", class->work, "unit",
                     unit_name(class->unit), "devices", rows);
}

static json_t *device_json(const struct incr_run *run, int index)
{
    const struct incr_device *device = &run->knowledge->machine.devices[index];
    const struct incr_label *label = &run->labels[index];
    return json_pack("{ss ss si so si sf sf sf sf sf sf sb}", "name", label->name, "kind",
                     label->kind, "number", label->number, "model", incr_json_text(label->model),
                     "workers", device->workers, "compute_us", device->compute_us, "transfer_us",
                     device->transfer_us, "idle_us", incr_device_idle_us(run, index),
                     "workers_of_use", incr_cores_of_use(run, index), "overhead_us",
                     device->overhead.mean, "preempted", run->crowding[index].preempted,
                     "shares_core", run->crowding[index].shares_core);
}

static json_t *note_json(const struct incr_run *run, const struct incr_note *note)
{
    static const char *const events[] = {[INCR_NOTE_ESTIMATE] = "estimate",
                                         [INCR_NOTE_PROBE] = "probe",
                                         [INCR_NOTE_CHANGE] = "change",
                                         [INCR_NOTE_LEFT_OUT] = "left_out"};
    const bool figures = note->kind != INCR_NOTE_LEFT_OUT;
    return json_pack("{sf ss si ss so so so}", "at_us", note->at_us - run->started_us, "event",
                     events[note->kind], "codelet", note->codelet, "device",
                     run->labels[note->device].name, "size", real_if(figures, note->work),
                     "learned_us", real_if(figures, note->time_us), "uncertainty",
                     real_if(figures, note->uncertainty));
}

static json_t *memory_json(const struct incr_run *run, int index)
{
    const struct incr_node *node = &run->knowledge->machine.nodes[index];
    if (node->remote)
        return json_string(run->labels[node->device].name);
    return index ? json_sprintf("memory%d", index) : json_string("host");
}

static json_t *links_json(const struct incr_run *run)
{
    const int nodes = run->knowledge->machine.node_count;
    json_t *links = json_array();
    for (int from = 0; from < nodes; from++)
        for (int to = 0; to < nodes; to++)
            if (run->moved_bytes[from][to])
                links = append(links,
                               json_pack("{so so sf sf sf}", "from", memory_json(run, from), "to",
                                         memory_json(run, to), "bytes", run->moved_bytes[from][to],
                                         "time_us", incr_link_us(run, from, to), "slowdown",
                                         incr_link_slowdown(run, from, to)));
    return links;
}

static json_t *limits_json(const struct incr_run *run)
{
    const struct incr_limit *limit = run->limit;
    if (!limit)
        return json_null();
    json_t *above = json_object(), *path = json_array();
    for (enum incr_cause cause = INCR_CAUSE_PATH; above && cause < INCR_CAUSE_COUNT; cause++) {
        if (json_object_set_new(above, incr_cause_words(cause).key,
                                json_real(limit->above_us[cause])) != 0) {
            json_decref(above);
            above = NULL;
        }
    }
    for (int i = 0; i < INCR_PATH_PARTS; i++) {
        const struct incr_path_part *part = &limit->path.parts[i];
        if (part->tasks)
            path = append(path, json_pack("{si sI sf}", "codelet", part->codelet, "tasks",
                                          (json_int_t)part->tasks, "time_us", part->time_us));
    }
    json_t *chain =
        limit->linked_by
            ? json_pack("{sI ss sI}", "tasks", (json_int_t)limit->chain_tasks, "linked_by",
                        limit->linked_by, "bytes", (json_int_t)limit->chain_bytes)
            : json_null();
    return json_pack("{sf sf sf sf so so so so sf}", "lower_bound_us", limit->bound_us, "work_us",
                     limit->work_us, "critical_path_us", fmax(0, limit->path.length_us), "links_us",
                     limit->links_us, "above_bound", above, "critical_path", path, "chain", chain,
                     "links", links_json(run), "unsent_us", limit->unsent_us);
}

bool incr_report_write_json(const struct incr_run *run, FILE *file)
{
    const struct incr_knowledge *knowledge = run->knowledge;
    json_t *devices = json_array(), *codelets = json_array(), *timeline = json_array();
    for (int d = 0; d < knowledge->machine.device_count; d++)
        devices = append(devices, device_json(run, d));
    for (int i = 0; i < knowledge->codelet_count; i++)
        if (incr_codelet_tasks(run, knowledge->codelets[i]))
            codelets = append(codelets, codelet_json(run, knowledge->codelets[i]));
    for (int i = 0; i < knowledge->journal.count; i++)
        timeline = append(timeline, note_json(run, &knowledge->journal.notes[i]));

    const int *version = run->starpu_version;
    json_t *report = json_pack(
        "{si ss so so so sb sI sf sf sf sf ss? so so so so}", "format_version", FORMAT_VERSION,
        "policy", "incremental", "host", incr_json_text(run->host), "rank",
        run->rank < 0 ? json_null() : json_integer(run->rank), "starpu_version",
        json_sprintf("%d.%d.%d", version[0], version[1], version[2]), "cleaner", !run->cleaner_off,
        "tasks", (json_int_t)incr_run_tasks(run), "started_us", run->started_us, "elapsed_us",
        incr_run_elapsed_us(run), "backlog_us", knowledge->backlog_us, "program_us",
        run->program_us, "limited_by", run->limit ? incr_cause_words(run->limit->cause).name : NULL,
        "limits", limits_json(run), "devices", devices, "codelets", codelets, "timeline", timeline);
    const bool written = report &&
                         json_dumpf(report, file, JSON_INDENT(1) | JSON_REAL_PRECISION(10)) == 0 &&
                         fputc('\n', file) != EOF;
    json_decref(report);
    return written;
}
