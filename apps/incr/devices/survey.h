/* Runs a program until each device has been measured on it. */
#ifndef INCR_DEVICES_SURVEY_H
#define INCR_DEVICES_SURVEY_H

#include "apps/incr/reports/report.h"

/* One run on all devices, then one alone on each device that did too little in it. Returns their
 * reports, for incr_reports_free(). Ends the program if the first run fails. */
struct incr_report *incr_survey_devices(char *const *program, size_t *count);

#endif
