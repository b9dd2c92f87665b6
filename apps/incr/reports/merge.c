#include "apps/incr/reports/merge.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/print.h"
#include "apps/incr/reports/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_rank(const void *left, const void *right)
{
    const int a = ((const struct incr_report *)left)->rank;
    const int b = ((const struct incr_report *)right)->rank;
    return (a > b) - (a < b);
}

/* Takes over `string`, whose text then lasts as long as the report. */
static const char *keep(const struct incr_report *whole, json_t *string)
{
    incr_json_append(whole->strings, string);
    return json_string_value(string);
}

/* Moves the part's rows into the whole, and returns the codelet's index there. */
static size_t move_codelet(struct incr_report *whole, size_t first_device,
                           const struct incr_report *part, struct incr_report_codelet *codelet)
{
    size_t c = 0;
    while (c < whole->codelet_count && (strcmp(whole->codelets[c].name, codelet->name) != 0 ||
                                        whole->codelets[c].rows[first_device].sizes))
        c++;
    if (c == whole->codelet_count) {
        whole->codelets[whole->codelet_count++] = *codelet;
        whole->codelets[c].path_us = 0;
        whole->codelets[c].namesake = NULL;
        whole->codelets[c].rows = incr_allocate(whole->device_count, sizeof *codelet->rows);
    }
    if (part->rank == whole->limits.rank)
        whole->codelets[c].path_us = codelet->path_us;
    for (size_t d = 0; d < part->device_count; d++) {
        struct incr_report_row *row = &whole->codelets[c].rows[first_device + d];
        *row = codelet->rows[d];
        /* Each rank has its own commonest size. */
        incr_row_rebase(row, codelet->size, whole->codelets[c].size);
        codelet->rows[d].sizes = NULL;
    }
    return c;
}

static void move_part(struct incr_report *whole, size_t first_device, struct incr_report *part)
{
    incr_json_append(whole->strings, json_incref(part->strings));
    whole->tasks += part->tasks;
    whole->compute_us += part->compute_us;
    whole->work += part->work;
    whole->cleaner |= part->cleaner;
    whole->elapsed_us = fmax(whole->elapsed_us, part->elapsed_us);
    for (size_t d = 0; d < part->device_count; d++) {
        struct incr_report_device *device = &whole->devices[first_device + d];
        *device = part->devices[d];
        device->name = keep(whole, json_sprintf("rank %d %s", part->rank, device->name));
        device->model = keep(whole, json_sprintf("%s on %s", device->model, part->host));
    }
    size_t *places = incr_allocate(part->codelet_count + 1, sizeof *places);
    for (size_t c = 0; c < part->codelet_count; c++)
        places[c] = move_codelet(whole, first_device, part, &part->codelets[c]);
    for (size_t i = 0; i < part->note_count; i++) {
        struct incr_report_note *note = &whole->notes[whole->note_count++];
        *note = part->notes[i];
        note->codelet = places[note->codelet];
        note->device += first_device;
    }
    free(places);
}

struct incr_report *incr_ranks_read(char *const *paths, size_t count)
{
    struct incr_report *parts = incr_reports_read(paths, count);
    qsort(parts, count, sizeof *parts, by_rank);
    for (size_t r = 1; r < count; r++)
        if (parts[r - 1].rank < 0 || parts[r - 1].rank == parts[r].rank)
            incr_fail("%s and %s are not two ranks of one run: give each run its own page",
                      parts[r - 1].path, parts[r].path);
    return parts;
}

struct incr_report incr_ranks_merge(struct incr_report *parts, size_t count)
{
    if (count == 1) {
        const struct incr_report only = *parts;
        free(parts);
        return only;
    }
    struct incr_report whole = {.path = parts[0].path,
                                .starpu_version = parts[0].starpu_version,
                                .rank = -1,
                                .strings = json_array()};
    size_t codelets = 1, notes = 1;
    for (size_t r = 0; r < count; r++) {
        if (!r || parts[r].limits.bound_us > whole.limits.bound_us)
            whole.limits = parts[r].limits; /* the others wait for that rank */
        whole.device_count += parts[r].device_count;
        whole.backlog_us += parts[r].backlog_us / count;
        whole.program_us += parts[r].program_us / count;
        codelets += parts[r].codelet_count;
        notes += parts[r].note_count;
    }
    whole.host = keep(&whole, json_sprintf("%zu ranks", count));
    whole.devices = incr_allocate(whole.device_count, sizeof *whole.devices);
    whole.codelets = incr_allocate(codelets, sizeof *whole.codelets);
    whole.notes = incr_allocate(notes, sizeof *whole.notes);
    for (size_t r = 0, first_device = 0; r < count; first_device += parts[r++].device_count)
        move_part(&whole, first_device, &parts[r]);
    for (size_t c = 0; c < whole.codelet_count; c++)
        incr_choose_typical_sizes(&whole.codelets[c], whole.device_count);
    incr_limits_widen(&whole);
    incr_reports_free(parts, count);
    return whole;
}
