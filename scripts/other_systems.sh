# What the scripts say where they cannot build. It is plain sh, and starts the script again in bash, which Alpine lacks.
# shellcheck shell=sh

offer_static_file() {
  cat >&2 <<'END'
The static file runs with nothing installed. On Debian 12, scripts/package writes it as
build/dist/loopscope-linux-x64 and build/dist/loopscope-linux-arm64; see docs/install.md.
END
}

case ${BASH:-} in
  */bash) ;;
  *)
    if command -v bash >/dev/null; then exec bash "$0" "$@"; fi
    printf '%s\n\n' "${0##*/}: bash is missing; install it and run this again, to learn what else the build needs" >&2
    offer_static_file
    exit 3
    ;;
esac
