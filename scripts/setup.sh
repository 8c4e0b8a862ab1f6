# Set-up shared by the scripts in this folder. Everything it prints goes to stderr.
# shellcheck shell=bash disable=SC2034  # the variables are for the scripts that source this

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$root/build
# shellcheck source=scripts/other_systems.sh
source "$root/scripts/other_systems.sh"

# Prints a field of os-release, or nothing.
os_release() { sed -n "s/^$1=//p" /etc/os-release 2>/dev/null | tr -d "\"'" || true; }
system=$(os_release ID)-$(os_release VERSION_ID)

build_packages=(
  g++ cmake ninja-build pkg-config clang bpftool systemtap-sdt-dev
  libbpf-dev libelf-dev libdw-dev zlib1g-dev libzstd-dev libzydis-dev libcapstone-dev libcli11-dev libfmt-dev
  nlohmann-json3-dev libprotozero-dev libncurses-dev prometheus-cpp-dev libcivetweb-dev
)
build_programs=(c++ cmake ninja pkg-config clang bpftool)
test_packages=(
  libgtest-dev libgmock-dev libuv1-dev mount util-linux python3-uvloop neovim redis-tools tmux curl strace gdb
  musl-tools clang-tidy shellcheck python3 flake8 mypy
  chromium fonts-dejavu-core python3-jsonschema
  man-db bash-completion zsh fish g++-aarch64-linux-gnu bubblewrap skopeo umoci python3-yaml
)

# Installing these would start their services.
test_servers=(prometheus redis-server redis-tools)
# Only its pprof is used, which runs without the rest of Go.
go_package=golang-1.24-go

if [[ $system == debian-12 ]]; then
  go_package=golang-1.19-go
  test_packages+=(clang-format-14)
else
  test_servers+=(promtool)
fi

# Debian keeps bpftool and runuser here, off an ordinary user's PATH.
tool_path=$PATH:/usr/sbin:/sbin

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 3
}

has_apt() { command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; }

is_supported_system() { [[ $system == debian-1[23] ]] && has_apt; }

# The packages that the script has asked for so far.
wanted_packages=()

# As die. On a system that the scripts are not made for, it adds what can be done there.
die_of_needs() {
  if is_supported_system; then die "$@"; fi
  local name again=", and run this again"
  name=$(os_release PRETTY_NAME)
  # The script would stop at the same package.
  if has_apt; then again=', and follow "From source" in docs/install.md'; fi
  say "${0##*/}: $*"
  say
  say "These scripts set up Debian 12 and 13, with apt. This is ${name:-another system}$(has_apt || echo ', without apt')."
  say "To build here, install GCC 12, CMake 3.25, clang 14 and libbpf 1.1, or later ones, with this system's"
  say "equivalents of these Debian packages$again:"
  echo "${wanted_packages[*]}" | fold -s -w 100 | sed 's/^/  /; s/ $//' >&2
  say
  offer_static_file
  exit 3
}

need_programs() {
  local program missing=() PATH=$tool_path
  for program; do command -v "$program" >/dev/null || missing+=("$program"); done
  ((${#missing[@]} == 0)) || die_of_needs "these programs are missing: ${missing[*]}"
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  say "$output"
  return 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Root builds as the checkout's owner, who could otherwise not rebuild or delete the result.
as_owner() {
  local owner PATH=$tool_path
  owner=$(stat -c %U "$root")
  if ((EUID == 0)) && [[ $owner != root && $owner != UNKNOWN ]]; then
    runuser -u "$owner" -- "$@"
  else
    "$@"
  fi
}

install_packages() {
  wanted_packages+=("$@")
  # Elsewhere, configure names whatever is missing.
  has_apt || return 0
  local installed package missing=()
  installed=$(dpkg-query -W -f '${db:Status-Status}=${Package} ' "$@" 2>/dev/null || true)
  for package; do
    [[ " $installed" == *" installed=$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local fix="as root, run: apt-get install ${missing[*]}"
  ((EUID == 0)) || command -v sudo >/dev/null ||
    die_of_needs "packages are missing and there is no sudo; $fix"
  say "Installing ${missing[*]}"
  # One unreachable source fails the update, though the packages may all be in another.
  quietly as_root apt-get update || true
  local available unknown=()
  available=$(LC_ALL=C apt-cache policy "${missing[@]}" 2>/dev/null |
    awk '/^[^ ]/ { name = $1 } /Candidate: [0-9]/ { printf " %s", name }')
  for package in "${missing[@]}"; do
    [[ $available == *" $package:"* ]] || unknown+=("$package")
  done
  ((${#unknown[@]} == 0)) || die_of_needs "nothing was installed, since apt's sources lack ${unknown[*]}"
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" ||
    die_of_needs "the packages could not be installed; $fix"
}

# Unpacks Debian's packages into the build folder, and puts their programs on the PATH.
unpack_packages() {
  local folder=$build/unpacked package
  PATH=$folder/usr/bin:$PATH
  wanted_packages+=("$@")
  has_apt || return 0
  as_owner mkdir -p "$folder"
  for package; do
    [[ -d $folder/usr/share/doc/$package ]] && continue
    apt-cache show "$package" >/dev/null 2>&1 || quietly as_root apt-get update || true
    (cd "$folder" && quietly as_owner apt-get download "$package" && as_owner dpkg-deb -x "$package"_*.deb .) ||
      die_of_needs "$package could not be fetched; as root, run: apt-get update"
  done
}

need_npm() {
  command -v npm >/dev/null || install_packages npm ca-certificates
  need_programs npm
}

# Installs the packages that a folder's package-lock.json pins into another folder, unless they are there.
install_npm_packages() {
  local from=$1 to=$2
  need_npm
  cmp -s "$from/package-lock.json" "$to/node_modules/.installed" && return
  as_owner mkdir -p "$to" &&
    as_owner cp "$from"/package{,-lock}.json "$to" &&
    quietly as_owner npm ci --prefix "$to" --ignore-scripts --no-audit --no-fund &&
    as_owner cp "$from/package-lock.json" "$to/node_modules/.installed"
}

configure() {
  local options=("$@")
  need_programs "${build_programs[@]}"
  if [[ ! -f $build/CMakeCache.txt ]]; then
    options+=(-G Ninja)
    if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  quietly as_owner cmake -S "$root" -B "$build" "${options[@]}" ||
    die_of_needs "CMake could not configure $build"
}

compile() {
  as_owner cmake --build "$build" --parallel "$(nproc)" "$@"
}
