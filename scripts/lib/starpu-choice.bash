# Chooses a StarPU. Each take_* function either sets $starpu_pc, the pkg-config file, and
# $starpu_origin, or returns 1 to let the next one try.
# shellcheck disable=SC2034,SC2154 # variables are shared with scripts/setup

# As patterns: the series that load plugins, and all that are supported.
modern='1.[4-9]' supported='1.[3-9]'

# take_from ORIGIN SERIES FOLDERS: in a list like PKG_CONFIG_PATH, the first StarPU of the latest
# series that matches the pattern.
take_from() {
    local series folder folders
    IFS=: read -ra folders <<<"$3"
    for series in 1.{9..3}; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ $series == $2 ]] || continue
        for folder in "${folders[@]}"; do
            # StarPU also installs a file for each earlier series.
            grep -qsw "^Libs:.*-lstarpu-$series" "$folder/starpu-$series.pc" || continue
            folder=$(realpath "$folder")
            # With --prefix, the result must outlive this folder.
            [[ -z $prefix || -n $program || $folder != "$deps"/* ]] || continue
            starpu_pc=$folder/starpu-$series.pc starpu_origin=$1
            return 0
        done
    done
    return 1
}

# Prints the StarPU library that a program or library links, or is.
linked_starpu() {
    case ${1##*/} in
    libstarpu-1.*.so*) echo "$1" ;;
    *) ldd "$1" 2>/dev/null | sed -n 's/^\s*libstarpu-1\.[^ ]* => \(.*\)/\1/p' | sed 's/ (0x.*//;q' ;;
    esac
}

take_for_program() {
    local file library series folder
    file=$(type -P -- "$program") || file=$program
    [ -f "$file" ] || die "--for: there is no file '$program'"
    library=$(linked_starpu "$(realpath -- "$file")")
    [ "$library" != "not found" ] ||
        die "--for: '$program' cannot find its StarPU: set LD_LIBRARY_PATH as you do to run it"
    [ -n "$library" ] || die "--for: '$program' links no shared StarPU. If it is a script or an" \
        "interpreter, name the program or module that does, or the libstarpu file itself."
    library=$(realpath "$library")
    folder=${library%/*} series=${library##*/libstarpu-} series=${series%%.so*}
    # shellcheck disable=SC2053 # it is a pattern
    [[ $series == $supported ]] || die "--for: '$program' uses StarPU $series, but 1.3 or later is needed"

    if [ ! -e "$folder/pkgconfig/starpu-$series.pc" ] && dpkg-query -S "$library" &>/dev/null; then
        install_packages libstarpu-dev
    fi
    if ! take_from "the one that ${program##*/} links" "$series" "$folder/pkgconfig" ||
        ! [ "$(pkg-config --variable=libdir "$starpu_pc")" -ef "$folder" ]; then
        die "--for: '$program' uses $library, but no $folder/pkgconfig/starpu-$series.pc" \
            "describes it. Install that StarPU's development files there."
    fi
}

# take_built ORIGIN TARBALL
take_built() {
    build_starpu real "$2" "${prefix:-$deps/starpu}"
    local folder=${prefix:-$deps/starpu}/lib/pkgconfig
    take_from "$1" "$supported" "$folder" || die "$2 is not StarPU 1.3 or later"
}

take_named() {
    take_from "from PKG_CONFIG_PATH" "$supported" "${PKG_CONFIG_PATH:-}"
}

take_system() {
    take_from "the system's" "$modern" "${PKG_CONFIG_LIBDIR-$(pkg-config --variable=pc_path pkg-config)}"
}

take_earlier() {
    [ -z "$prefix" ] || ! take_from "already in the prefix" "$modern" "$prefix/lib/pkgconfig" || return 0
    take_from "built earlier" "$modern" "$deps/starpu/lib/pkgconfig" || take_system ||
        take_from "chosen earlier" "$modern" "$deps/pkgconfig"
}

take_package() {
    can_install || return
    [ -n "$(candidate_version libstarpu-dev)" ] || update_package_lists
    [[ $(candidate_version libstarpu-dev) == 1.[4-9].* ]] || return
    install_packages libstarpu-dev starpu-tools
    take_system
}

take_download() {
    local tarball
    tarball=$(get_tarball) && take_built "built from ${tarball##*/}" "$tarball"
}

choose_starpu() {
    if [ -n "$program" ]; then
        take_for_program
    elif [ -n "$tarball" ]; then
        take_built "built from ${tarball##*/}" "$tarball"
    elif $cuda; then
        take_download ||
            die "could not download StarPU. Fetch $upstream_url elsewhere and add --tarball FILE."
    else
        take_named || take_earlier || take_package || take_download ||
            die "found no StarPU 1.4 or later, and could not download it. Name one with PKG_CONFIG_PATH," \
                "or fetch $upstream_url elsewhere and use --tarball FILE."
    fi
    # configure looks here too.
    mkdir -p "$deps" && ln -sfn "${starpu_pc%/*}" "$deps/pkgconfig"
}

starpu_config_header() {
    local folder
    folder=$(pkg-config --variable=includedir "$starpu_pc")/starpu/$(starpu_series)
    echo "$folder/starpu_config.h"
}

starpu_series() {
    local name=${starpu_pc##*/starpu-}
    echo "${name%.pc}"
}

describe_starpu() {
    local max_cpus
    echo "Using StarPU $(sed -n 's/^Version: //p' "$starpu_pc") in" \
        "$(pkg-config --variable=libdir "$starpu_pc") ($starpu_origin)." >&2
    max_cpus=$(sed -n 's/^#define STARPU_MAXCPUS //p' "$(starpu_config_header)")
    [ "$(nproc)" -le "$max_cpus" ] ||
        warn "that StarPU runs at most $max_cpus CPU workers, and this machine has $(nproc)" \
            "hardware threads. For more, build one: scripts/setup --tarball FILE"
}
