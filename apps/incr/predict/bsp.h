/* The analytic BSP model of Amaris, Cordeiro, Goldman and de Camargo. docs/predict.md defines the
 * file that describes a kernel and some GPUs. */
#ifndef INCR_PREDICT_BSP_H
#define INCR_PREDICT_BSP_H

#include <jansson.h>

/* Appends a prediction for each size and each GPU in the file. Ends the program if it is bad. */
void incr_bsp_predict(const char *path, const double *sizes, size_t size_count,
                      json_t *predictions);

#endif
