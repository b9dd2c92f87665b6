"""Usage: cpp starpu_incremental_grid.h | declare.py MODULE LIBRARY

Writes cffi's declarations of our two headers as a Python module. LIBRARY is the path from that
module's folder to the grid library, which brings the kit, the policy and StarPU."""

import re
import sys
from pathlib import Path

import cffi

# What our headers take from others'. The package passes none of these types.
FOREIGN = """
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_kernel *cl_kernel;
typedef void (*starpu_cpu_func_t)(void **, void *);
enum starpu_data_access_mode { STARPU_NONE };
int starpu_init(struct starpu_conf *conf);
void starpu_shutdown(void);
"""


def our_declarations(preprocessed: str) -> str:
    lines, is_ours = [], False
    for line in preprocessed.splitlines():
        marker = re.match(r'# \d+ "(.*)"', line)
        if marker:
            is_ours = Path(marker[1]).name.startswith("starpu_incremental")
        elif is_ours and not line.lstrip().startswith("#"):
            lines.append(line)
    return re.sub(r"static inline[^{]*\{[^}]*\}", "", "\n".join(lines))


def main(module: Path, library: str) -> None:
    ffi = cffi.FFI()
    ffi.cdef(FOREIGN)
    ffi.cdef(our_declarations(sys.stdin.read()), override=True)
    ffi.set_source("starpu_incremental._declarations", None)
    ffi.emit_python_code(str(module))
    with module.open("a") as file:
        print(f"library = {library!r}", file=file)


main(Path(sys.argv[1]), sys.argv[2])
