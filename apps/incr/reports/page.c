#include "config.h"

#include "apps/incr/reports/page.h"

#include "apps/common/error.h"
#include "apps/common/output.h"
#include "apps/incr/print.h"
#include "apps/incr/reports/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These keep the page to a few megabytes, whatever the run. */
enum {
    MAX_ROWS = 4096,
    MAX_NOTES = 20000
};

static const char page_html[] = {
#include "apps/incr/page/page.html.inc"
};
static const char page_css[] = {
#include "apps/incr/page/page.css.inc"
};
static const char page_js[] = {
#include "apps/incr/page/page.js.inc"
};
#ifdef INCR_HAVE_CHARTJS
static const char chart_js[] = {
#include "apps/incr/page/chart.js.inc"
};
#else
static const char chart_js[] = "";
#endif

/* [device, event, at_us, learned time of a task of the device's typical size, uncertainty]
 * The time is null after a task of another size, which has an estimate of its own. */
static json_t *notes_json(const struct incr_report *report, size_t codelet)
{
    const size_t stride = 1 + report->note_count / MAX_NOTES;
    json_t *notes = json_array();
    for (size_t i = 0, seen = 0; i < report->note_count; i++) {
        const struct incr_report_note *note = &report->notes[i];
        if (note->codelet != codelet || seen++ % stride)
            continue;
        const double size = report->codelets[codelet].rows[note->device].typical.size;
        const double time_us = incr_note_is_typical(report, note) ? size / note->work_per_us : NAN;
        incr_json_append(notes, json_pack("[Isfof]", (json_int_t)note->device,
                                          incr_event_name(note->event), note->at_us,
                                          incr_json_figure(time_us), note->uncertainty));
    }
    return notes;
}

static char *page_data(const struct incr_report *report)
{
    json_t *data = incr_analysis(report), *codelets = json_object_get(data, "codelets");
    json_object_set_new(data, "codelet_count", json_integer(report->codelet_count));
    while (json_array_size(codelets) > 1 + MAX_ROWS / report->device_count)
        json_array_remove(codelets, json_array_size(codelets) - 1);
    size_t *order = incr_codelets_by_time(report);
    for (size_t c = 0; c < json_array_size(codelets); c++)
        json_object_set_new(json_array_get(codelets, c), "notes", notes_json(report, order[c]));
    free(order);
    char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(7));
    if (!text)
        incr_fail("out of memory");
    json_decref(data);
    return text;
}

void incr_page_write(const struct incr_report *report, const char *path)
{
    char *data = page_data(report);
    const char *const fillings[][2] = {
        {"@STYLE@", page_css}, {"@DATA@", data}, {"@CHART@", chart_js}, {"@SCRIPT@", page_js}};
    struct incr_output *output = incr_output_open(path);
    const char *html = page_html;
    for (size_t i = 0; i < sizeof fillings / sizeof *fillings; i++) {
        const char *mark = strstr(html, fillings[i][0]);
        fwrite(html, 1, mark - html, output->stream);
        html = mark + strlen(fillings[i][0]);
        /* Only a "<" could end the script element that holds the data, and JSON can escape it. */
        for (const char *next = fillings[i][1]; *next; next++)
            *next == '<' && fillings[i][1] == data ? fputs("\\u003c", output->stream)
                                                   : fputc(*next, output->stream);
    }
    fputs(html, output->stream);
    incr_output_commit(output);
    free(data);
    if (!*chart_js)
        incr_warn("the page has tables but no charts: install libjs-chart.js and build incr again");
}
