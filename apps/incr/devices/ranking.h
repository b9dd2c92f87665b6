/* Ranks each host's devices for each codelet, and the hosts themselves. */
#ifndef INCR_DEVICES_RANKING_H
#define INCR_DEVICES_RANKING_H

#include "apps/incr/reports/report.h"

/* A new list of hosts, the fastest first; docs/devices.md gives the fields. Reorders `reports`.
 * With `made_here`, they were made in our own environment, whose settings are repeated. */
json_t *incr_rank_hosts(struct incr_report *reports, size_t count, bool made_here);

void incr_ranking_print(const json_t *hosts);

#endif
