# What the checks in the guest share.
# shellcheck shell=dash

target_user=2000
failures=0

# Waits for up to five minutes for a process to write a line to a file.
await() {
  local pid=$1 file=$2 line=$3
  for _ in $(seq 600); do
    grep -qs "^$line" "$file" && return
    kill -0 "$pid" 2>/dev/null || break
    sleep 0.5
  done
  echo "Gave up waiting for \"$line\" in $file:"
  cat "$file"
  return 1
}

# It replaces the shell, so it is for a subshell.
exec_as_target_user() { exec run-as --reuid $target_user --regid $target_user --clear-groups "$@"; }

# Has the target run one of its plants, and waits for it to say the word.
plant() {
  : >target.log
  echo "$1" >&3
  await "$target" target.log "$2"
}

start_target() {
  : >target.log
  exec_as_target_user node /tests/kernel/target.js <&3 >>target.log 2>&1 &
  target=$!
  await "$target" target.log ready || exit
}

# Under emulation, the tracer takes seconds to read a Node after it has said that it traces it. Then it mostly sleeps.
await_rest() {
  local rests=0
  for _ in $(seq 3000); do
    if grep -qs '^State:.S' "/proc/$tracer/status"; then rests=$((rests + 1)); fi
    [ $rests -lt 5 ] || return 0
    sleep 0.1
  done
}

# Starts to record the target, at $detail. The arguments are a command to run loopscope under.
start_tracer() {
  rm -f out/*
  "$@" loopscope record -p "$target" --detail "${detail:-phases}" --stall 1s -o out/run.loop --json out/report.json \
    2>out/log &
  tracer=$!
  await "$tracer" out/log Tracing && await_rest
}

stop_tracer() {
  kill "$tracer" 2>/dev/null
  wait "$tracer"
}

# Records the target while it runs one of its plants. Further arguments are for start_tracer.
trace() {
  local name=$1
  shift
  start_tracer "$@" && plant "$name" 'done'
  stop_tracer
}

check() {
  local claim=$1
  shift
  if "$@" >/dev/null; then
    echo "ok      $claim"
  else
    echo "FAILED  $claim"
    cat out/log
    failures=$((failures + 1))
  fi
}

json_has() { jq --exit-status "$1" out/report.json; }

# Whether the last recording is whole, and a jq expression holds of it.
report_has() { json_has ".complete and .lost_events == 0 and ($1)"; }

# Whether a jq expression holds of the longest finding since start-up.
finding_has() { report_has ".findings | map(select(.phase != \"startup\")) | max_by(.duration_ms) | $1"; }

# Prints a jq expression that holds of a frame in the function, on the line of target.js that has the text.
frame_is() {
  echo "(.function == \"$1\" and .line == $(grep -nF "$2" /tests/kernel/target.js | cut -d: -f1))"
}

# Whether what doctor says matches a pattern. Further arguments are a command to run it under.
doctor_says() {
  local pattern=$1
  shift
  "$@" loopscope doctor 2>&1 | tr -s ' \n' ' ' | tee out/log | grep -E "$pattern"
}
