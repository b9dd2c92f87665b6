/* The analytic BSP model of Amaris, Cordeiro, Goldman and de Camargo. docs/predict.md defines the
 * file that describes a kernel and some GPUs. */
#ifndef INCR_PREDICT_BSP_H
#define INCR_PREDICT_BSP_H

#include <jansson.h>

/* Appends a prediction for each GPU in the file. Ends the program if the file is bad. */
void incr_bsp_predict(const char *path, double size, json_t *predictions);

#endif
