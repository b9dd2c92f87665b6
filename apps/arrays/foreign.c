#include "apps/arrays/foreign.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MATLAB_FILE "is a MATLAB file; save the matrix with writematrix, or as .npy through SciPy"
#define UTF_16_FILE "is UTF-16; save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'"
#define UTF_32_FILE "is UTF-32; save it as UTF-8, or convert it with 'iconv -f UTF-32 -t UTF-8'"
#define RECODED_FILE "is a .npy file that was spoilt by being saved as text; copy it again"
#define SAVE_IT "; save the array as CSV or .npy"
#define AT(offset, magic) (offset), (magic), sizeof(magic) - 1

static const struct format {
    size_t offset;
    const char *magic;
    size_t magic_bytes;
    const char *description;
} FORMATS[] = {
    {AT(0, "\x1F\x8B"), "is compressed with gzip; unpack it with gunzip"},
    {AT(0, "\x1F\x9D"), "is compressed with compress; unpack it with gunzip"},
    {AT(4, "1AY&SY"), "is compressed with bzip2; unpack it with bunzip2"},
    {AT(0, "\xFD\x37zXZ\0"), "is compressed with xz; unpack it with unxz"},
    {AT(0, "\x5D\0\0"), "is compressed with lzma; unpack it with unlzma"},
    {AT(0, "\x28\xB5\x2F\xFD"), "is compressed with zstd; unpack it with unzstd"},
    {AT(0, "\x04\x22\x4D\x18"), "is compressed with lz4; unpack it with unlz4"},
    {AT(0, "7z\xBC\xAF"), "is a compressed 7-Zip archive; unpack it with 7z"},
    {AT(0, "PK\x03\x04"), "is a zip archive, such as .xlsx or .npz; save it as CSV or .npy"},
    {AT(257, "ustar\0"), "is a tar archive; unpack it with tar"},
    {AT(257, "ustar  \0"), "is a tar archive; unpack it with tar"},
    {AT(0, "MATLAB 5.0 MAT-file"), MATLAB_FILE},
    {AT(0, "MATLAB 7.3 MAT-file"), MATLAB_FILE},
    {AT(0, "\x89HDF"), "is an HDF5 or NetCDF-4 file" SAVE_IT},
    {AT(0, "CDF\x01"), "is a NetCDF file" SAVE_IT},
    {AT(0, "CDF\x02"), "is a NetCDF file" SAVE_IT},
    {AT(0, "CDF\x05"), "is a NetCDF file" SAVE_IT},
    {AT(0, "PAR1\x15"), "is a Parquet file" SAVE_IT},
    {AT(0, "\xD0\xCF\x11\xE0"), "is an Office file, such as .xls" SAVE_IT},
    {AT(0, "\x80\x02\x63"), "is a Python pickle" SAVE_IT},
    {AT(0, "\x80\x04\x95"), "is a Python pickle" SAVE_IT},
    {AT(0, "\x80\x05\x95"), "is a Python pickle" SAVE_IT},
    {AT(0, "version https://git-lfs."), "is only a Git LFS pointer; fetch it with 'git lfs pull'"},
    {AT(1, "\x93NUMPY"), RECODED_FILE},
    {AT(2, "\xBDNUMPY"), RECODED_FILE},
    {AT(3, "\x93NUMPY"), RECODED_FILE},
    {AT(0, "\xFF\xFE\0\0"), UTF_32_FILE},
    {AT(0, "\0\0\xFE\xFF"), UTF_32_FILE},
    {AT(0, "\xFF\xFE"), UTF_16_FILE},
    {AT(0, "\xFE\xFF"), UTF_16_FILE},
};

/* Without a byte-order mark: ASCII has a NUL in every other byte. */
static bool is_bare_utf_16(const char *start, size_t bytes)
{
    const bool nul_comes_first = start[0] == '\0';
    for (size_t i = 0; i < bytes; i++)
        if ((start[i] == '\0') != (i % 2 != nul_comes_first))
            return false;
    return true;
}

/* Its third line starts with a type such as RSA, and its fourth with a Fortran format. */
static bool is_harwell_boeing(const char *start, size_t bytes)
{
    char text[512], type[4], bracket;
    snprintf(text, sizeof text, "%.*s", (int)bytes, start);
    const char *second_line = strchr(text, '\n');
    return second_line &&
           sscanf(second_line, "%*[\n]%*[0-9 \r]\n%3[a-zA-Z]%*[0-9 \r]\n%c", type, &bracket) == 2 &&
           bracket == '(';
}

bool incr_has_extension(const char *path, const char *extension)
{
    return strrchr(path, '.') && strcasecmp(strrchr(path, '.'), extension) == 0;
}

const char *incr_describe_foreign(const char *path, const char *start, size_t bytes)
{
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
        const struct format *format = &FORMATS[i];
        if (bytes >= format->offset + format->magic_bytes &&
            memcmp(start + format->offset, format->magic, format->magic_bytes) == 0)
            return format->description;
    }
    if (is_harwell_boeing(start, bytes))
        return "is a Harwell-Boeing or Rutherford-Boeing file; save it as Matrix Market, as "
               "SciPy's hb_read and mmwrite do";
    if (!memchr(start, '\0', bytes))
        return NULL;
    /* MATLAB's version 4 has no mark of its own. */
    if (incr_has_extension(path, ".mat"))
        return MATLAB_FILE;
    return is_bare_utf_16(start, bytes) ? UTF_16_FILE : INCR_BINARY_FILE;
}
