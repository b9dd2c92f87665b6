/* NumPy's .npy files, versions 1 to 3: a magic string, a Python dictionary, then raw values. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "apps/arrays/number.h"
#include "apps/arrays/reader.h"

enum {
    MAX_HEADER_BYTES = 65535,
    /* Read at a time: few system calls, yet it stays in cache. */
    CHUNK_BYTES = 1 << 18
};

struct npy {
    char *header;
    size_t data_offset_bytes;
    char kind; /* 'f', 'i', 'u' or 'b' */
    size_t value_bytes;
    bool big_endian, fortran_order;
    unsigned char *chunk;
    size_t chunk_values; /* in C order, one row at least */
};

static inline uint64_t load_bits(const unsigned char *bytes, size_t count, bool big_endian)
{
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)bytes[i] << (8 * i);
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * count) : bits;
}

static double half_to_double(uint64_t bits)
{
    const int exponent = (int)(bits >> 10) & 31, fraction = (int)bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static inline double decode(const struct npy *npy, size_t index)
{
    const unsigned char *bytes = npy->chunk + index * npy->value_bytes;
    if (npy->kind == 'f' && npy->value_bytes == 8) {
        const uint64_t bits = load_bits(bytes, 8, npy->big_endian);
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (npy->kind == 'f' && npy->value_bytes == 4) {
        const uint32_t bits = (uint32_t)load_bits(bytes, 4, npy->big_endian);
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    assert(npy->value_bytes > 0);
    const uint64_t bits = load_bits(bytes, npy->value_bytes, npy->big_endian);
    if (npy->kind == 'f')
        return half_to_double(bits);
    const uint64_t sign = (uint64_t)1 << (8 * npy->value_bytes - 1);
    return npy->kind == 'i' ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

static void load_header(struct incr_array *array)
{
    struct npy *npy = array->state;
    const struct incr_input *input = &array->input;
    unsigned char start[12]; /* magic, version, and the header's length in 2 or 4 bytes */
    incr_input_read_at(input, 0, start, sizeof start);
    if (start[6] < 1 || start[6] > 3)
        incr_input_fail(input, "is .npy version %d; versions 1 to 3 are read", start[6]);
    const size_t length_bytes = start[6] == 1 ? 2 : 4;
    const size_t header_bytes = load_bits(start + 8, length_bytes, false);
    if (header_bytes > MAX_HEADER_BYTES)
        incr_input_fail(input, "has a header of %zu bytes; the limit is %d", header_bytes,
                        MAX_HEADER_BYTES);
    npy->header = incr_input_allocate(&array->input, header_bytes + 1, 1);
    npy->data_offset_bytes = 8 + length_bytes + header_bytes;
    incr_input_read_at(input, 8 + length_bytes, npy->header, header_bytes);
}

/* The text after `'key':`, or "". */
static const char *header_value(const struct npy *npy, const char *key)
{
    const char *found = strstr(npy->header, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static void parse_type(struct incr_array *array)
{
    struct npy *npy = array->state;
    const char *type = header_value(npy, "descr");
    const char *kind = type + strspn(type, "<>|=");
    const char *size = *kind ? kind + 1 : kind;
    size_t bytes = 0;
    incr_scan_count(&size, &bytes);
    if (*type == '[')
        incr_input_fail(&array->input, "holds structured values; save what "
                                       "numpy.lib.recfunctions.structured_to_unstructured() gives");
    if (!(bytes == 1 && strchr("iub", *kind)) &&
        !((bytes == 2 || bytes == 4 || bytes == 8) && strchr("fiu", *kind)))
        incr_input_fail(&array->input,
                        "holds values of type '%.*s', not floats or integers of up to 64 bits; "
                        "save it with .astype(float)",
                        (int)strcspn(type, "'\","), type);
    npy->kind = *kind;
    npy->value_bytes = bytes;
    npy->big_endian = *type == '>';

    const char *order = header_value(npy, "fortran_order");
    npy->fortran_order = strncmp(order, "True", 4) == 0;
    if (!npy->fortran_order && strncmp(order, "False", 5) != 0)
        incr_input_fail(&array->input, "has no 'fortran_order' in its header");
}

static void parse_shape(struct incr_array *array)
{
    const char *text = header_value(array->state, "shape");
    size_t extents[3] = {1, 1, 1}, extent;
    int dimensions = 0;
    const bool is_tuple = *text == '(';
    for (text += strspn(text, "( "); incr_scan_count(&text, &extent); text += strspn(text, "L, "))
        if (dimensions++ < 3)
            extents[dimensions - 1] = extent;
    if (!is_tuple || *text != ')')
        incr_input_fail(&array->input, "has no valid 'shape' in its header");
    if (dimensions < 1 || dimensions > 3)
        incr_input_fail(&array->input, "has %d dimensions; 1 to 3 are read", dimensions);

    struct incr_array_shape shape = {extents[0], extents[1], dimensions, .planes = 1};
    if (dimensions == 3) {
        shape.planes = extents[0];
        shape.columns = extents[2];
        if (__builtin_mul_overflow(extents[0], extents[1], &shape.rows))
            shape.rows = SIZE_MAX;
    }
    incr_array_set_shape(array, shape);
}

static void load_chunk(const struct incr_array *array, size_t first_value, size_t values)
{
    const struct npy *npy = array->state;
    const size_t offset_bytes = npy->data_offset_bytes + first_value * npy->value_bytes;
    incr_input_read_at(&array->input, offset_bytes, npy->chunk, values * npy->value_bytes);
}

static void read_c_order(struct incr_array *array, const struct incr_rows *rows)
{
    const struct npy *npy = array->state;
    const size_t width = array->file_columns, end = rows->first + rows->count;
    for (size_t first = rows->first, count; first < end; first += count) {
        count = MIN(npy->chunk_values / width, end - first);
        load_chunk(array, first * width, count * width);
        for (size_t row = 0; row < count; row++)
            for (size_t i = 0; i < array->shape.columns; i++) {
                const size_t column = incr_array_file_column(array, i);
                const double value = decode(npy, row * width + column);
                if (!incr_rows_store(rows, first + row, i, value))
                    incr_array_refuse_value(array, first + row, column, value);
            }
    }
}

/* Element (plane, r, column) is value number plane + planes * r + all rows * column. */
static void read_fortran_order(struct incr_array *array, const struct incr_rows *rows)
{
    const struct npy *npy = array->state;
    const size_t planes = array->shape.planes, plane_rows = array->shape.rows / planes;
    const size_t end = rows->first + rows->count;
    for (size_t first = rows->first, count; first < end; first += count) {
        const size_t plane = first / plane_rows, row_in_plane = first % plane_rows;
        count = MIN(npy->chunk_values / planes, plane_rows - row_in_plane);
        count = MIN(count, end - first);
        for (size_t i = 0; i < array->shape.columns; i++) {
            const size_t column = incr_array_file_column(array, i);
            const size_t start = planes * row_in_plane + array->shape.rows * column;
            load_chunk(array, start, count * planes);
            for (size_t row = 0; row < count; row++) {
                const double value = decode(npy, plane + planes * row);
                if (!incr_rows_store(rows, first + row, i, value))
                    incr_array_refuse_value(array, first + row, column, value);
            }
        }
    }
}

void incr_open_npy(struct incr_array *array)
{
    struct npy *npy = array->state = incr_input_allocate(&array->input, 1, sizeof *npy);
    load_header(array);
    parse_type(array);
    parse_shape(array);
    array->read = npy->fortran_order ? read_fortran_order : read_c_order;
    const size_t needed_bytes = array->shape.rows * array->file_columns * npy->value_bytes;
    const size_t held_bytes = array->input.size_bytes - npy->data_offset_bytes;
    if (held_bytes < needed_bytes)
        incr_input_fail(&array->input,
                        "is cut short: its shape needs %zu bytes of values, and it has %zu",
                        needed_bytes, held_bytes);
    /* NumPy would drop the rest, or read every value from the wrong place. */
    if (held_bytes > needed_bytes)
        incr_input_fail(&array->input,
                        "has %zu bytes of values, and its shape needs only %zu: more was added to "
                        "it, or it was copied as text; save one array in a new file",
                        held_bytes, needed_bytes);
    incr_pick_columns(array, array->selection.columns, NULL);

    const size_t least = npy->fortran_order ? array->shape.planes : array->file_columns;
    npy->chunk_values = CHUNK_BYTES / npy->value_bytes;
    if (npy->chunk_values < least)
        npy->chunk_values = least;
    npy->chunk = incr_input_allocate(&array->input, npy->chunk_values, npy->value_bytes);
    incr_array_summarise(array, "%s", "");
}
