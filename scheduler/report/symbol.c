#include "scheduler/report/symbol.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static bool read_at(FILE *file, size_t offset, void *item, size_t bytes)
{
    return fseek(file, (long)offset, SEEK_SET) == 0 && fread(item, bytes, 1, file) == 1;
}

/* The loader knows only exported names. The others are in the file's symbol table. */
static void find_symbol(FILE *file, size_t address, struct incr_text *name)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) table = {0}, strings;
    ElfW(Sym) symbol;
    if (!read_at(file, 0, &header, sizeof header))
        return;
    for (size_t i = 0; table.sh_type != SHT_SYMTAB; i++)
        if (i == header.e_shnum ||
            !read_at(file, header.e_shoff + i * sizeof table, &table, sizeof table))
            return;
    if (!read_at(file, header.e_shoff + table.sh_link * sizeof table, &strings, sizeof strings) ||
        fseek(file, (long)table.sh_offset, SEEK_SET) != 0)
        return;
    for (size_t left = table.sh_size / sizeof symbol;
         left && fread(&symbol, sizeof symbol, 1, file) == 1; left--) {
        if (symbol.st_value == address && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
            if (fseek(file, (long)(strings.sh_offset + symbol.st_name), SEEK_SET) == 0 &&
                !fgets(name->letters, sizeof name->letters, file))
                *name->letters = '\0';
            return;
        }
    }
}

struct incr_text incr_function_name(const void *function)
{
    struct incr_text name = {""};
    Dl_info place;
    struct link_map *object;
    if (!function || !dladdr1(function, &place, (void **)&object, RTLD_DL_LINKMAP))
        return name;
    if (place.dli_sname && place.dli_saddr == function)
        return incr_printable(place.dli_sname);
    const size_t address = (size_t)function - object->l_addr;
    FILE *file = fopen(*object->l_name ? object->l_name : "/proc/self/exe", "re");
    if (file) {
        find_symbol(file, address, &name);
        fclose(file);
    }
    if (!*name.letters)
        snprintf(name.letters, sizeof name.letters, "%s+%#zx", basename(place.dli_fname), address);
    return name;
}
