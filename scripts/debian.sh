# Fetches Debian's packages for any CPU or release, and their sources. Nothing is installed: apt runs with a state
# of its own in the build folder, and uses this host's mirrors.
# shellcheck shell=bash
# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/setup.sh"

own_release() { os_release VERSION_CODENAME; }

# Prints the address and the suite of each of Debian's own archives that this host uses. The main one comes first.
debian_archives() {
  # shellcheck disable=SC2016  # apt expands them
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Identifier: Packages' 'Origin: Debian' |
    grep -E " $(own_release)(-security|-updates)?\$" | sort --unique --key 2
}

need_debian_archives() {
  is_supported_system || die "this needs Debian 12 or 13, whose packages it builds from. What it makes runs on any Linux"
  debian_archives >/dev/null || quietly as_root apt-get update || true
  debian_archives >/dev/null || die "this needs Debian's archive among apt's sources"
}

# Prints apt's sources of one type, deb or deb-src, for a release.
sources_list() {
  local type=$1 release=$2 address suite
  debian_archives | while read -r address suite; do
    echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $address ${suite/$(own_release)/$release} main"
  done
}

# Usage: private_apt RELEASE ARCHITECTURE|source apt-get|apt-cache ARGS...
private_apt() {
  local release=$1 architecture=$2 tool=$3 state=$build/apt/$1-$2 type=deb-src
  shift 3
  local options=(-o "Dir::State::Lists=$state/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$state"
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Acquire::Languages=none)
  if [[ $architecture != source ]]; then
    type=deb
    options+=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
  fi
  # A mirror drops a package soon after it is replaced.
  if [[ -z $(find "$state/updated" -mtime -1 2>/dev/null) ]]; then
    need_debian_archives
    as_owner mkdir -p "$state"/{lists,archives}/partial
    sources_list $type "$release" | as_owner tee "$state/sources.list" >/dev/null
    quietly as_owner apt-get "${options[@]}" update --error-on=any ||
      die "apt could not fetch its lists for $release, $architecture"
    as_owner touch "$state/updated"
  fi
  as_owner "$tool" "${options[@]}" "$@"
}

# Usage: unpack_foreign FOLDER RELEASE ARCHITECTURE PACKAGE...
# It leaves out what the packages depend on, and does nothing if the folder holds just these already.
unpack_foreign() {
  local folder=$1 release=$2 architecture=$3 package
  shift 3
  [[ $(cat "$folder/.packages" 2>/dev/null) != "$release $*" ]] || return 0
  as_owner rm -rf "$folder"
  as_owner mkdir -p "$folder/.debs"
  (cd "$folder/.debs" && quietly private_apt "$release" "$architecture" apt-get download "$@") ||
    die "these could not be fetched for $architecture: $*"
  for package in "$folder"/.debs/*.deb; do as_owner dpkg-deb --extract "$package" "$folder"; done
  as_owner tee "$folder/.packages" <<<"$release $*" >/dev/null
}

# Usage: unpack_sources FOLDER SOURCE_PACKAGE...
# Each goes, with Debian's patches, into a folder of its name.
unpack_sources() {
  local folder=$1 package
  shift
  for package; do
    [[ ! -d $folder/$package ]] || continue
    as_owner rm -rf "$folder/.partial"
    as_owner mkdir -p "$folder/.partial"
    (cd "$folder/.partial" && quietly private_apt "$(own_release)" source apt-get source --only-source "$package") ||
      die "the source of $package could not be fetched"
    as_owner mv "$folder"/.partial/*/ "$folder/$package"
  done
}
