# Builds the static file for either CPU. A CPU is named as Node names it: x64 or arm64.
# shellcheck shell=bash disable=SC2034  # the variables are for the scripts that source this
# shellcheck source=scripts/debian.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/debian.sh"

declare -A machine_of=([x64]=x86_64 [arm64]=aarch64) debian_name_of=([x64]=amd64 [arm64]=arm64)
own_cpu=$([[ $HOSTTYPE == aarch64 ]] && echo arm64 || echo x64)
sources=$build/sources

static_packages=(dpkg-dev liblzma-dev libbz2-dev)
source_packages=(fmtlib zydis civetweb prometheus-cpp)
[[ $system != debian-13 ]] || source_packages+=(elfutils)
# What the build needs in the other CPU's own form. The libraries that are only headers come from this host.
foreign_packages=(
  libbpf-dev libelf-dev libdw-dev zlib1g-dev libzstd-dev liblzma-dev libbz2-dev libncurses-dev libcapstone-dev
  libfmt-dev prometheus-cpp-dev systemtap-sdt-dev
)

# Prints the CPU that a person's word for it means.
cpu_named() {
  case ${1,,} in
    x64 | x86_64 | x86-64 | amd64) echo x64 ;;
    arm64 | aarch64) echo arm64 ;;
    *) die "there is no CPU named $1; use x64 or arm64" ;;
  esac
}

build_folder_of() { if [[ $1 == "$own_cpu" ]]; then echo "$build"; else echo "$build/cross/$1"; fi; }

static_file_of() { echo "$(build_folder_of "$1")/packaging/static/loopscope_static"; }

prepare_static_build() {
  need_debian_archives
  install_packages "${build_packages[@]}" "${static_packages[@]}"
  unpack_sources "$sources" "${source_packages[@]}"
}

# Usage: configure_cross CPU FOLDER CMAKE_OPTIONS...
configure_cross() {
  local cpu=$1 folder=$2 libraries=$build/cross/$1-libraries
  shift 2
  install_packages "g++-${machine_of[$cpu]/_/-}-linux-gnu"
  unpack_foreign "$libraries" "$(own_release)" "${debian_name_of[$cpu]}" "${foreign_packages[@]}"
  build=$folder configure -DCMAKE_TOOLCHAIN_FILE="$root/packaging/static/cross.cmake" -DLOOPSCOPE_SOURCES="$sources" \
    -DCROSS_CPU="${machine_of[$cpu]}" -DCROSS_LIBRARIES="$libraries" "$@"
}

build_static() {
  local cpu=$1 folder
  folder=$(build_folder_of "$cpu")
  prepare_static_build
  if [[ $cpu == "$own_cpu" ]]; then
    configure -DLOOPSCOPE_SOURCES="$sources"
  else
    configure_cross "$cpu" "$folder"
  fi
  [[ -x $(static_file_of "$cpu") ]] || say "Building loopscope for $cpu; the first build takes a few minutes"
  build=$folder quietly compile --target loopscope_static || die "the build for $cpu failed"
}
