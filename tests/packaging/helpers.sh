# What the checks of the packages share. They run in a scratch folder, which goes with whatever they have started.
# shellcheck shell=bash
scratch=$(mktemp -d)
terminal=(tmux -S "$scratch/tmux" -f /dev/null)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; "${terminal[@]}" kill-server 2>/dev/null || true; rm -rf "$scratch"' EXIT

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

skip() {
  [[ ${CI:-} != true ]] || fail "$1"
  echo "skipped: $1"
  exit 77
}

need() {
  for name; do
    [[ -e $name ]] || command -v "$name" >/dev/null || skip "$name is missing"
  done
}

need_root() { ((EUID == 0)) || skip "it needs root"; }

has() { [[ $1 == *"$2"* ]] || fail "'$2' is not in:" "$1"; }

# Usage: await TEXT COMMAND...
# Runs the command until it prints the text.
await() {
  local text=$1 output deadline=$((SECONDS + 30))
  shift
  until output=$("$@" 2>&1) && [[ $output == *"$text"* ]]; do
    ((SECONDS < deadline)) || fail "'$text' never showed:" "$output"
    sleep 0.02
  done
}
