#include "apps/incr/compare/columns.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <stdlib.h>
#include <string.h>

#define UNCALIBRATED_ENDING "-first"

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

static void name_policy(struct incr_column *column, const char *word)
{
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        if (strcmp(word, presets[i].name) == 0) {
            column->policy = incr_format("%s", presets[i].policy);
            column->workers = presets[i].workers;
            return;
        }
    }
    const char *ending = strrchr(word, '-');
    column->calibrated = !ending || strcmp(ending, UNCALIBRATED_ENDING) != 0;
    const size_t length = column->calibrated ? strlen(word) : (size_t)(ending - word);
    column->policy = incr_format("%.*s", (int)length, word);
}

static void add_variable(struct incr_column *column, char *assignment)
{
    const char *name = strsep(&assignment, "=");
    if (!*name || !assignment)
        incr_fail_usage("--columns: in '%s', each part after a colon must be NAME=VALUE",
                        column->name);
    if (strcmp(name, "STARPU_SCHED") == 0) {
        free(column->policy);
        column->policy = incr_format("%s", assignment);
    } else {
        incr_environment_set(&column->variables, name, assignment);
    }
}

static void parse_column(struct incr_column *column, char *text)
{
    column->name = incr_format("%s", text);
    name_policy(column, strsep(&text, ":"));
    if (!*column->policy || strchr(column->policy, ' '))
        incr_fail_usage("--columns: '%s' names no policy", column->name);
    while (text)
        add_variable(column, strsep(&text, ":"));
}

struct incr_column *incr_columns_parse(const char *list, size_t *count)
{
    *count = 1;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        ++*count;
    struct incr_column *columns = incr_allocate(*count, sizeof *columns);
    char *copy = incr_format("%s", list);
    char *rest = copy;
    for (size_t i = 0; i < *count; i++) {
        char *text = strsep(&rest, ",");
        parse_column(&columns[i], text + strspn(text, " "));
    }
    free(copy);
    return columns;
}

void incr_columns_free(struct incr_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(columns[i].name);
        free(columns[i].policy);
        free(columns[i].note);
        incr_environment_free(&columns[i].variables);
    }
    free(columns);
}

const char *incr_column_variables_text(const struct incr_column *column)
{
    return strchrnul(column->name, ':');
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
        char *count = incr_format("%u", hybrid_cpus);
        incr_environment_set(environment, "STARPU_NCPU", count);
        free(count);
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
    for (size_t i = 0; i < column->variables.count; i++) {
        const struct incr_variable *variable = &column->variables.changes[i];
        incr_environment_set(environment, variable->name, variable->value);
    }
}

void incr_column_mark(struct incr_column *column, enum incr_status status, char *note)
{
    free(column->note);
    column->status = status;
    column->note = note;
}

bool incr_column_has_result(const struct incr_column *column)
{
    return column->status == INCR_STATUS_OK && column->figures.count > 0;
}
