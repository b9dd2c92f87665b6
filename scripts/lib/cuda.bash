# What `scripts/setup --cuda` changes.
# shellcheck disable=SC2034,SC2154 # variables are shared with scripts/setup

# Prints the folder of the CUDA toolkit. nvcc is asked, since the one in PATH may be a script that
# runs the real one. It names none where the toolkit is spread over the system's folders.
cuda_toolkit() {
    local nvcc top
    nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin type -P nvcc) || return
    top=$("$nvcc" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p')
    realpath "${top:-$(dirname "$(realpath "$nvcc")")/..}"
}

# StarPU 1.4.7 aborts in the cuSOLVER of CUDA 13, so CUDA gets a later release.
prepare_for_cuda() {
    cuda_dir=$(cuda_toolkit) ||
        die "--cuda: found no nvcc. Put the CUDA toolkit's bin folder in PATH, or set CUDA_HOME."
    downloads=$deps/downloads-cuda
    debian_suite=forky
    debian_tarball=starpu_1.4.10+dfsg.orig.tar.gz
    debian_sha256=6b3bb9ec0d79f937882148b2da09ae6cb0ad4d1e83a104be45723dd70eba99c3
    upstream_url=https://files.inria.fr/starpu/starpu-1.4.10/starpu-1.4.10.tar.gz
    upstream_sha256=
}

# CUDA 13 has no computeMode. StarPU reads it only to refuse a mode that drivers no longer have.
adapt_to_cuda() {
    sed -i 's/props\[devid\]\.computeMode == cudaComputeModeExclusive/0/' \
        "$1"/source/src/drivers/cuda/driver_cuda*.c
}

starpu_defines() {
    grep -q "^#define $1 " "$(starpu_config_header)"
}

# StarPU's configure leaves out what it cannot find, and still succeeds.
require_cuda() {
    starpu_defines STARPU_USE_CUDA ||
        die "StarPU could not use the CUDA in $cuda_dir: see $deps/logs/starpu-configure.log"
    starpu_defines STARPU_HAVE_LIBCUSOLVER ||
        warn "the CUDA in $cuda_dir has no cuSOLVER, which incr-cholesky needs in order to use it"
}

suggest_cuda() {
    if ! starpu_defines STARPU_USE_CUDA && has_nvidia_gpu && cuda_toolkit >/dev/null; then
        echo "This machine has an NVIDIA GPU and nvcc, but that StarPU has no CUDA." \
            "For CUDA kernels: scripts/setup --cuda" >&2
    fi
}

has_nvidia_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU '
}
