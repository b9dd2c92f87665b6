/* Counts the bytes that a program copies to and from OpenCL devices, whoever does it. Include it in
 * one file of the program. */
#ifndef TESTS_PROGRAMS_MOVED_H
#define TESTS_PROGRAMS_MOVED_H

#include <starpu_incremental.h>

#include <dlfcn.h>
#include <stdatomic.h>

static atomic_size_t moved_bytes;

#ifdef STARPU_USE_OPENCL
#define COUNT_COPIES(function, host_type)                                                          \
    __attribute__((visibility("default"))) cl_int function(                                        \
        cl_command_queue command_queue, cl_mem buffer, cl_bool blocking, size_t offset,            \
        size_t size, host_type ptr, cl_uint num_events_in_wait_list,                               \
        const cl_event *event_wait_list, cl_event *event)                                          \
    {                                                                                              \
        __typeof__(function) *real;                                                                \
        *(void **)&real = dlsym(RTLD_NEXT, #function);                                             \
        moved_bytes += size;                                                                       \
        return real(command_queue, buffer, blocking, offset, size, ptr, num_events_in_wait_list,   \
                    event_wait_list, event);                                                       \
    }
COUNT_COPIES(clEnqueueReadBuffer, void *)
COUNT_COPIES(clEnqueueWriteBuffer, const void *)
#endif

/* Since the last call. */
static inline double take_moved_bytes(void)
{
    return (double)atomic_exchange(&moved_bytes, 0);
}

#endif
