#include "scheduler/starpu/settings.h"

#include "scheduler/file/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "STARPU_INCREMENTAL_"

static void complain(const char *assignment, const char *advice)
{
    fprintf(stderr, "starpu-incremental: ignoring %s: %s\n", assignment, advice);
}

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    char *end = NULL;
    const long number = text ? strtol(text, &end, 10) : -1;
    return text && end != text && !*end && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

static int launcher_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (number_in(variables[i]) >= 0)
            return number_in(variables[i]);
    /* Slurm gives a batch script a rank too, though nothing was launched. */
    return number_in("SLURM_STEP_NUM_TASKS") > 1 ? number_in("SLURM_PROCID") : -1;
}

/* Where the rank goes if the name does not say: before the extension, or at the end. */
static const char *default_rank_place(const char *pattern)
{
    const char *name = basename(pattern);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

/* Returns NULL, or what is wrong with the pattern. */
static const char *expand_report_name(struct incr_settings *settings, const char *pattern)
{
    const bool add_rank = settings->rank >= 0 && *pattern && !strstr(pattern, "%r") &&
                          !incr_file_is_written_straight(pattern);
    const char *rank_place = add_rank ? default_rank_place(pattern) : NULL;
    char *out = settings->report;
    for (const char *in = pattern;; in++) {
        if (out > settings->report + sizeof settings->report - 2 * sizeof settings->host)
            return "the name is too long";
        if (in == rank_place)
            out += sprintf(out, ".%d", settings->rank);
        if (*in != '%' || *++in == '%')
            *out++ = *in;
        else if (*in == 'r')
            out += sprintf(out, "%d", settings->rank < 0 ? 0 : settings->rank);
        else if (*in == 'h')
            out = stpcpy(out, settings->host);
        else if (*in == 'p')
            out += sprintf(out, "%ld", (long)getpid());
        else
            return "after % use r (rank), h (host), p (process id) or %";
        if (!*in)
            return NULL;
    }
}

/* The value in `assignment` if it sets `name`, or NULL. */
static const char *value_of(const char *assignment, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(assignment, name, length) == 0 && assignment[length] == '='
               ? assignment + length + 1
               : NULL;
}

static void apply(struct incr_settings *settings, const char *assignment)
{
    const char *summary = value_of(assignment, PREFIX "SUMMARY");
    const char *report = value_of(assignment, PREFIX "REPORT");
    if (summary) {
        settings->summary = strcmp(summary, "1") == 0;
        if (*summary && !settings->summary && strcmp(summary, "0") != 0)
            complain(assignment, "use 1 or 0");
    } else if (report) {
        const char *problem = expand_report_name(settings, report);
        if (problem) {
            complain(assignment, problem);
            settings->report[0] = '\0';
        }
    } else {
        complain(assignment, "the variables are " PREFIX "SUMMARY and " PREFIX "REPORT");
    }
}

void incr_settings_read(struct incr_settings *settings)
{
    memset(settings, 0, sizeof *settings);
    gethostname(settings->host, sizeof settings->host - 1);
    const char *copies = getenv(INCR_REPORTS_VARIABLE);
    snprintf(settings->copies, sizeof settings->copies, "%s", copies ? copies : "");
    settings->rank = launcher_rank();
    settings->cleaner_off = number_in("STARPU_MINIMUM_CLEAN_BUFFERS") == 0;
    for (char **assignment = environ; *assignment; assignment++)
        if (strncmp(*assignment, PREFIX, strlen(PREFIX)) == 0)
            apply(settings, *assignment);
}
