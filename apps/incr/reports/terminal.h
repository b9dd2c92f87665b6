/* A report's verdict and advice, as text. */
#ifndef INCR_REPORTS_TERMINAL_H
#define INCR_REPORTS_TERMINAL_H

#include "apps/incr/reports/report.h"

/* The run's time, and what limited it. */
void incr_print_verdict(const struct incr_report *report, FILE *stream);

/* Prints nothing, not even the heading, if there is no advice. */
void incr_print_advice(const struct incr_report *report, const char *heading, FILE *stream);

#endif
