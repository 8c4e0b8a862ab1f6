// For `node --require`: Datadog's wall-time profiler, at the rate that dd-trace gives it. It sends nothing.
require('@datadog/pprof').time.start({ intervalMicros: Math.round(1e6 / 99), durationMillis: 60_000 });
