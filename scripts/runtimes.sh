# The Pythons, Bun and Deno that the tests trace, and how each is fetched. docs/tested.md lists them.
# shellcheck shell=bash source=scripts/setup.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/setup.sh"

# Debian has the first that is read. The last is one that is not.
test_pythons=(3.12 3.13 3.14 3.15)
test_engines=(@oven/bun-linux-x64@1.5.0 @deno/linux-x64-glibc@2.9.10)

# Without micromamba, the tests of the Pythons are skipped.
fetch_other_runtimes() {
  local folder=$build/runtimes version packages
  if [[ $(cat "$folder/.engines" 2>/dev/null) != "${test_engines[*]}" ]]; then
    need_npm
    quietly as_owner npm install --prefix "$folder" --no-save --ignore-scripts --no-audit --no-fund "${test_engines[@]}" ||
      return
    as_owner tee "$folder/.engines" <<<"${test_engines[*]}" >/dev/null
  fi
  command -v micromamba >/dev/null || return 0
  for version in "${test_pythons[@]}"; do
    [[ ! -x $folder/python$version/bin/python3 ]] || continue
    packages=("python=$version")
    [[ $version != 3.14 ]] || packages+=(uvloop)
    quietly as_owner micromamba create --yes --root-prefix "$build/nodes/micromamba" --prefix "$folder/python$version" \
      --override-channels --channel conda-forge "${packages[@]}" || return
  done
}
