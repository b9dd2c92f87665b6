/* incr new-codelet: a folder to start a hybrid program from. */
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/output.h"
#include "apps/incr/commands.h"
#include "apps/incr/places.h"
#include "apps/incr/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char makefile[] = {
#include "apps/incr/templates/Makefile.txt.inc"
};
static const char cuda_kernel[] = {
#include "apps/incr/templates/kernel.cu.inc"
};
static const char opencl_kernel[] = {
#include "apps/incr/templates/kernel.cl.inc"
};
static const char header[] = {
#include "apps/incr/templates/codelet.h.inc"
};
static const char codelet[] = {
#include "apps/incr/templates/codelet.c.inc"
};
static const char program[] = {
#include "apps/incr/templates/main.c.inc"
};
static const char check[] = {
#include "apps/incr/templates/check.c.inc"
};

struct kind {
    const char *name, *suffix, *kernel;
    const char *own_mark, *other_mark; /* which start the template's lines for one kind alone */
};

static const struct kind OPENCL = {"OpenCL", "cl", opencl_kernel, "@OpenCL@", "@CUDA@"};
static const struct kind CUDA = {"CUDA", "cu", cuda_kernel, "@CUDA@", "@OpenCL@"};

struct request {
    const char *name;
    const struct kind *kind;
};

static const char IDENTIFIER_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

/* Each word has a space on either side. */
static const char KEYWORDS[] =
    " auto break case char const continue default do double else enum extern float for goto if"
    " inline int long register restrict return short signed sizeof static struct switch typedef"
    " union unsigned void volatile while _Alignas _Alignof _Atomic _Bool _Complex _Generic"
    " _Imaginary _Noreturn _Static_assert _Thread_local ";
static const char MAKE_WORDS[] = " check clean Makefile makefile GNUmakefile ";

enum {
    /* The name is part of several file names. */
    MAX_NAME_BYTES = 128
};

static void require_identifier(const char *name)
{
    char word[MAX_NAME_BYTES + 3];
    snprintf(word, sizeof word, " %.*s ", MAX_NAME_BYTES, name);
    if (!*name || name[strspn(name, IDENTIFIER_CHARACTERS)] || (*name >= '0' && *name <= '9'))
        incr_fail_usage(
            "'%s' is not a C identifier: use letters, digits and _, with no digit first", name);
    if (strstr(KEYWORDS, word))
        incr_fail_usage("'%s' is a keyword, not a C identifier: choose another name", name);
    if (strstr(MAKE_WORDS, word))
        incr_fail_usage("a program called '%s' would confuse make: choose another name", name);
    if (strlen(name) > MAX_NAME_BYTES)
        incr_fail_usage("the name is longer than %d characters", MAX_NAME_BYTES);
}

static const struct argp argp = {
    .args_doc = "NAME",
    .doc = "Start a program that runs on CPUs and GPUs, in the new folder NAME.\v"
           "NAME is a C identifier. Edit the kernel in NAME.cl and the CPU function in codelet.c; "
           "'make check' compares their results. The Makefile finds the library by pkg-config.",
};

static bool skip(const char **text, const char *start)
{
    const bool is_there = strncmp(*text, start, strlen(start)) == 0;
    if (is_there)
        *text += strlen(start);
    return is_there;
}

static void write_file(const char *folder, const char *file, const char *text,
                       const struct request *request)
{
    struct incr_output *output = incr_output_open(incr_place("%s/%s", folder, file).path);
    while (*text) {
        if (skip(&text, "@NAME@"))
            fputs(request->name, output->stream);
        else if (skip(&text, "@KIND@"))
            fputs(request->kind->name, output->stream);
        else if (skip(&text, "@SUFFIX@"))
            fputs(request->kind->suffix, output->stream);
        else if (skip(&text, request->kind->other_mark))
            text += strcspn(text, "\n") + 1;
        else if (!skip(&text, request->kind->own_mark))
            fputc(*text++, output->stream);
    }
    incr_output_commit(output);
}

static void write_files(const char *folder, const struct request *request)
{
    write_file(folder, "Makefile", makefile, request);
    write_file(folder, incr_place("%s.%s", request->name, request->kind->suffix).path,
               request->kind->kernel, request);
    write_file(folder, "codelet.h", header, request);
    write_file(folder, "codelet.c", codelet, request);
    write_file(folder, "main.c", program, request);
    write_file(folder, "check.c", check, request);
}

int incr_command_new_codelet(int argc, char **argv)
{
    bool cuda = false;
    const struct incr_option options[] = {
        {"cuda", NULL, "Write the kernel in CUDA, as NAME.cu, not in OpenCL", .flag = &cuda}, {0}};
    const int first = incr_parse_command_line(argc, argv, options, NULL, &argp);
    if (first == argc)
        incr_fail_usage("no name given: use 'incr new-codelet NAME'");
    if (first + 1 < argc)
        incr_fail_usage("one NAME at a time; '%s' is a second", argv[first + 1]);
    const char *name = argv[first];
    require_identifier(name);
    const struct request request = {name, cuda ? &CUDA : &OPENCL};
    struct stat existing;
    if (lstat(name, &existing) == 0)
        incr_fail("%s already exists: remove it, or choose another name", name);

    /* The folder appears whole or not at all. */
    const char *scratch = incr_scratch_open(incr_format(".incr-XXXXXX"));
    const struct incr_place draft = incr_make_folder(incr_place("%s/%s", scratch, name).path);
    write_files(draft.path, &request);
    if (rename(draft.path, name) != 0)
        incr_fail("cannot create %s: %s", name, strerror(errno));
    incr_scratch_close();
    printf("Wrote %s/. The kernel is in %s.%s, and the CPU function in codelet.c. Next:\n"
           "  cd %s && make check && make && ./%s\n",
           name, name, request.kind->suffix, name, name);
    return 0;
}
