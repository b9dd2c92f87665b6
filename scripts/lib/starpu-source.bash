# Downloads and builds StarPU.
# shellcheck source=scripts/lib/steps.bash disable=SC2154 # $deps and $root come from steps.bash

debian_suite=trixie
debian_tarball=starpu_1.4.7+dfsg.orig.tar.gz
debian_sha256=3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250
upstream_url=https://files.inria.fr/starpu/starpu-1.4.7/starpu-1.4.7.tar.gz
upstream_sha256=1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e

common_options=(--enable-maxcpus=128 --disable-hip --disable-fortran --disable-build-doc
    --disable-build-tests --disable-starpupy --disable-socl --disable-starpufft --disable-static
    --disable-mlr --disable-gdb --disable-dependency-tracking)

downloads=$deps/downloads
cuda_dir= # the toolkit, if StarPU is to use one

has_sha256() {
    sha256sum --check <<<"$2  $1"
}

debian_mirror() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    grep -qx 'ID=debian' /etc/os-release || return
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
        awk -v release="$release" '$2 == "main" && ($1 == release || $1 ~ /^(old)*stable$/) {
            if (!found++) print $3 } END { exit !found }'
}

# With its own source list and state, this needs no root and leaves the system's apt as it is.
# apt checks the archive's signature, which vouches for a later 1.4 whose checksum we cannot know.
download_from_debian() {
    local mirror=$1 state=$deps/apt
    rm -rf "$state" && mkdir -p "$state/lists/partial" "$state/cache" && cd "$state" || return
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $debian_suite main" \
        >sources.list
    cat >apt.conf <<END
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$state/lists";
Dir::Cache "$state/cache";
Acquire::Retries "1";
Acquire::http::Timeout "20";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
    apt-get -q -c apt.conf update &&
        apt-get -q -c apt.conf source --download-only "starpu/$debian_suite" &&
        { [ ! -e "$debian_tarball" ] || has_sha256 "$debian_tarball" "$debian_sha256"; } &&
        mv starpu_1.4.*.orig.tar.* "$downloads" && rm -rf "$state"
}

download_from_upstream() {
    local partial=$downloads/partial
    if command -v curl >/dev/null; then
        curl --fail --location --connect-timeout 20 --output "$partial" "$upstream_url"
    else
        wget --timeout=20 --tries=2 --output-document="$partial" "$upstream_url"
    fi && has_sha256 "$partial" "$upstream_sha256" && mv "$partial" "$downloads/${upstream_url##*/}"
}

downloaded_tarball() {
    compgen -G "$downloads/starpu[-_]1.4.*.tar.[gx]z" | sort -V | tail -n 1 | grep .
}

# Prints the path of a StarPU 1.4 tarball, after downloading one if need be.
get_tarball() {
    local mirror
    mkdir -p "$downloads"
    downloaded_tarball && return
    if mirror=$(debian_mirror 2>/dev/null); then
        try_step starpu-download "Downloading StarPU's source from Debian $debian_suite" \
            download_from_debian "$mirror" || true
    fi
    downloaded_tarball && return
    [ -n "$upstream_sha256" ] || return
    try_step starpu-download-upstream "Downloading $upstream_url" download_from_upstream || true
    downloaded_tarball
}

# Two faults of StarPU's that show under any policy. A source that lacks them is left as it is.
mend_starpu() {
    local source=$1/source/src
    # An eviction that finds one part of a partitioned handle busy gives up, but keeps the handle's lock.
    sed -i -z -E 's/(Some child is busy[^;]*;\s*)(return 0;)/\1_starpu_spin_unlock(\&handle->header_lock); \2/' \
        "$source/datawizard/memalloc.c" || return
    # A dependency that is declared on a task while that ends is met twice: by the declaration, and by
    # the task's walk over its successors. So the walk covers only those that it began with.
    sed -i -z -E 's/(terminated = 1;[^;]*)(for \(succ = 0;)/\1unsigned left = successors->nsuccs; \2 left-- \&\&/' \
        "$source/core/dependencies/cg.c"
}

unpack() {
    local tarball=$1 tree=$2
    rm -rf "$tree" && mkdir -p "$tree/source" &&
        tar -xf "$tarball" -C "$tree/source" --strip-components=1 --no-same-owner &&
        { [ -f "$tree/source/include/starpu.h" ] || ! echo "$tarball is not StarPU's source"; } &&
        mend_starpu "$tree" && { [ -z "$cuda_dir" ] || adapt_to_cuda "$tree"; }
}

configure_starpu() {
    local tree=$1 prefix=$2
    cd "$tree" && { [ -x source/configure ] || (cd source && ./autogen.sh); } &&
        source/configure --prefix="$prefix" --libdir="$prefix/lib" "${common_options[@]}" "${@:3}"
}

build_real() {
    make -C "$1" -j "$(nproc)" && make -C "$1" install && rm -rf "$1"
}

# Of the examples, only the one that the simulated tests run is built. The tree stays for it.
build_simulating() {
    cd "$1" && make -j "$(nproc)" -C src && make -j "$(nproc)" -C tools &&
        make -j "$(nproc)" -C examples cholesky/cholesky_implicit &&
        make -C src install && make -C tools install && make install-am
}

# build_starpu real|simulating TARBALL PREFIX: does nothing if that tarball is installed there.
build_starpu() {
    local kind=$1 tarball=$2 prefix=$3 name=starpu options=() stamp checksum
    stamp=$prefix/share/starpu/tarball.sha256
    checksum="$(sha256sum <"$tarball") $kind${cuda_dir:+ $cuda_dir}"
    [ "$(cat "$stamp" 2>/dev/null)" != "$checksum" ] || return 0
    mkdir -p "$prefix" || true
    [ -w "$prefix" ] || die "cannot write in $prefix"

    if [ "$kind" = simulating ]; then
        name=starpu-sim options=(--enable-simgrid --disable-mpi)
    else
        options=(--disable-build-examples --disable-cuda)
        [ -z "$cuda_dir" ] || options=(--disable-build-examples --with-cuda-dir="$cuda_dir"
            LDFLAGS="-Wl,-rpath,$cuda_dir/lib64${LDFLAGS:+ $LDFLAGS}")
        if pkg-config --exists fxt; then options+=(--with-fxt); fi
        if command -v mpicc >/dev/null; then options+=(--enable-mpi); else options+=(--disable-mpi); fi
    fi
    step "$name-unpack" "Unpacking ${tarball##*/}" unpack "$tarball" "$deps/$name-build"
    step "$name-configure" "Configuring StarPU" \
        configure_starpu "$deps/$name-build" "$prefix" "${options[@]}"
    step "$name-build" "Building StarPU (about 2 minutes on 2 cores)" "build_$kind" "$deps/$name-build"
    echo "$checksum" >"$stamp"
}
