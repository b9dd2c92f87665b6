#include "apps/incr/compare/columns.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "scheduler/report/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The columns that need no calibration. With one kind of worker, StarPU's default policy runs. */
static const struct preset {
    const char *name;
    const char *policy;
    enum incr_workers workers;
} presets[] = {
    {"cpus", "lws", INCR_WORKERS_CPUS},      {"all-cores", "lws", INCR_WORKERS_ALL_CORES},
    {"device", "lws", INCR_WORKERS_DEVICES}, {"eager", "eager", INCR_WORKERS_ALL},
    {"prio", "prio", INCR_WORKERS_ALL},      {"ws", "ws", INCR_WORKERS_ALL},
    {"lws", "lws", INCR_WORKERS_ALL},        {INCR_OUR_POLICY, INCR_OUR_POLICY, INCR_WORKERS_ALL},
};

static void name_policy(struct incr_column *column, char *word)
{
    char *ending = strrchr(word, '-');
    const char *policy = word;
    column->calibrated = !ending || strcmp(ending, "-first") != 0;
    if (!column->calibrated)
        *ending = '\0';
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        if (strcmp(word, presets[i].name) == 0) {
            policy = presets[i].policy;
            column->workers = presets[i].workers;
            column->calibrated = false;
        }
    }
    if (!*policy || strchr(policy, ' '))
        incr_fail_usage("--columns: '%s' names no policy", column->name);
    snprintf(column->policy, sizeof column->policy, "%s", policy);
}

static void parse_column(struct incr_column *column, const char *name)
{
    *column = (struct incr_column){.name = name, .assignments = strchrnul(name, ':')};
    char *copy = incr_format("%s", name), *rest = copy;
    name_policy(column, strsep(&rest, ":"));
    while (rest) {
        char *value = strsep(&rest, ":");
        const char *variable = strsep(&value, "=");
        if (!*variable || !value)
            incr_fail_usage("--columns: in '%s', each part after a colon must be NAME=VALUE", name);
        if (strcmp(variable, "STARPU_SCHED") == 0)
            snprintf(column->policy, sizeof column->policy, "%s", value);
        else
            incr_environment_set(&column->variables, variable, value);
    }
    free(copy);
}

struct incr_column *incr_columns_parse(char *list, size_t *count)
{
    *count = 1;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        ++*count;
    struct incr_column *columns = incr_allocate(*count, sizeof *columns);
    for (size_t i = 0; list; i++) {
        const char *name = strsep(&list, ",");
        parse_column(&columns[i], name + strspn(name, " "));
    }
    return columns;
}

void incr_columns_free(struct incr_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        incr_environment_free(&columns[i].variables);
    free(columns);
}

static void select_workers(enum incr_workers workers, unsigned hybrid_cpus,
                           struct incr_environment *environment)
{
    static const char *const device_counts[] = {"STARPU_NCUDA", "STARPU_NHIP", "STARPU_NOPENCL",
                                                "STARPU_NMAX_FPGA"};
    if (workers == INCR_WORKERS_CPUS || workers == INCR_WORKERS_ALL_CORES) {
        for (size_t i = 0; i < sizeof device_counts / sizeof *device_counts; i++)
            incr_environment_set(environment, device_counts[i], "0");
    }
    if (workers == INCR_WORKERS_CPUS && hybrid_cpus > 0) {
        char count[16];
        snprintf(count, sizeof count, "%u", hybrid_cpus);
        incr_environment_set(environment, "STARPU_NCPU", count);
    } else if (workers == INCR_WORKERS_ALL_CORES) {
        incr_environment_set(environment, "STARPU_NCPU", NULL);
        incr_environment_set(environment, "STARPU_NCPUS", NULL);
    } else if (workers == INCR_WORKERS_DEVICES) {
        incr_environment_set(environment, "STARPU_NCPU", "0");
    }
}

void incr_column_select(const struct incr_column *column, unsigned hybrid_cpus,
                        struct incr_environment *environment)
{
    incr_environment_select_policy(environment, column->policy);
    select_workers(column->workers, hybrid_cpus, environment);
    if (column->variables.changes)
        json_object_update(environment->changes, column->variables.changes);
}

void incr_column_mark(struct incr_column *column, enum incr_status status, const char *format, ...)
{
    char note[sizeof column->note + 1] = "";
    va_list values;
    va_start(values, format);
    vsnprintf(note, sizeof note, format, values);
    va_end(values);
    *stpncpy(column->note, note, incr_cut_bytes(note, sizeof column->note - 1)) = '\0';
    column->status = status;
}

bool incr_column_has_result(const struct incr_column *column)
{
    return column->status == INCR_STATUS_OK && column->figures.count > 0;
}
