/* The report as one HTML page, made from the files in apps/incr/page/. */
#ifndef INCR_REPORTS_PAGE_H
#define INCR_REPORTS_PAGE_H

#include "apps/incr/reports/report.h"

/* The file appears whole or not at all. Errors end the program. */
void incr_page_write(const struct incr_report *report, const char *path);

#endif
