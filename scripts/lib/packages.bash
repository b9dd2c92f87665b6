# The distribution's packages. Nothing here is fatal: configure builds what the libraries allow.

# shellcheck disable=SC2034 # for scripts/setup
project_packages=(
    gcc g++ make libc6-dev autoconf automake libtool pkg-config help2man
    libhwloc-dev libjansson-dev                              # the policy
    ocl-icd-opencl-dev libffi-dev libxxhash-dev              # the kit
    libpng-dev libcsv-dev                                    # the applications
    libopenblas-dev liblapacke-dev libclblast-dev            # incr-cholesky
    libopenmpi-dev openmpi-bin libhdf5-openmpi-dev           # several machines
    libfxt-dev libjs-chart.js                                # traces and reports
    python3-cffi python3-numpy                               # the Python package
    bats jq procps libcmocka-dev                             # tests
)

may_install=true
not_installed=()

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o Acquire::Retries=1 \
        -o Acquire::http::Timeout=20 -o DPkg::Lock::Timeout=120 "$@"
}

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# The version that apt would install, or nothing.
candidate_version() {
    LC_ALL=C apt-cache policy "$1" 2>/dev/null | sed -n 's/^ *Candidate: \([^(].*\)/\1/p'
}

# Asks for sudo's password now, before a step hides the prompt in its log.
can_install() {
    $may_install || return
    if ! command -v apt-get >/dev/null; then
        warn "there is no apt here, so no package is installed"
    elif [ "$(id -u)" -eq 0 ] || sudo -n true 2>/dev/null; then
        return 0
    elif [ -t 0 ] && command -v sudo >/dev/null && sudo -v; then
        return 0
    else
        warn "not root, and sudo is not available, so no package is installed"
    fi
    may_install=false
    return 1
}

# One broken source makes this fail while the others work, so the installation is still tried.
update_package_lists() {
    [ -n "${lists_updated:-}" ] ||
        try_step apt-update "Updating the package lists" apt_get update || true
    lists_updated=yes
}

install_available() {
    local package available=()
    update_package_lists
    for package in "$@"; do
        [ -z "$(candidate_version "$package")" ] || available+=("$package")
    done
    [ ${#available[@]} -gt 0 ] || return 0
    try_step "apt-install-${available[0]}" "Installing ${#available[@]} packages" \
        apt_get install -y --no-install-recommends --no-remove "${available[@]}" || may_install=false
}

# install_packages PACKAGE...: adds those that could not be installed to $not_installed.
install_packages() {
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if $may_install; then
        echo "To install with apt: ${missing[*]}" | fold -s -w 100 >&2
        if can_install; then install_available "${missing[@]}"; fi
    fi
    for package in "${missing[@]}"; do
        is_installed "$package" || not_installed+=("$package")
    done
}

list_not_installed() {
    [ ${#not_installed[@]} -gt 0 ] || return 0
    echo "These Debian packages are not installed. Add them, or their like, for what is missing:" >&2
    echo "${not_installed[*]}" | fold -s -w 96 | sed 's/^/    /' >&2
}
