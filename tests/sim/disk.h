/* A disk for the simulating StarPU, which stores nothing. */
#pragma once

/* Returns its memory node, or a negative number. The platform file times its transfers, and must
 * give it the same speed. `folder` briefly holds one empty file. */
int disk_register(const char *folder, double bytes_per_us, double latency_us);
