#include "exporters/json.hpp"

#include <nlohmann/json.hpp>

#include "trace/analysis/profile/busy_profile.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;
using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

/// ASCII only, so that a name's control characters do nothing when the output lands on a terminal.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json ms(Duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); }

Json whole_ms(Duration duration) { return std::chrono::floor<std::chrono::milliseconds>(duration).count(); }

template <typename Value, typename Convert>
Json or_null(const std::optional<Value>& value, Convert convert) {
  return value ? Json(convert(*value)) : Json();
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value, typename Convert>
Json array_of(const std::vector<Value>& values, Convert convert) {
  Json array = Json::array();
  for (const Value& value : values) array.push_back(convert(value));
  return array;
}

Json figures(const std::optional<Distribution>& values, const std::optional<Duration>& total) {
  const bool any = values && values->count > 0;
  return {{"count", values ? Json(values->count) : Json()},
          {"total_ms", or_null(total, ms)},
          {"p50_ms", any ? ms(values->p50) : Json()},
          {"p99_ms", any ? ms(values->p99) : Json()},
          {"max_ms", any ? ms(values->max) : Json()}};
}

Json distribution(const Distribution& values) { return figures(values, values.total); }

Json phases(const LoopReport& loop) {
  Json json = Json::object();
  for (std::size_t index = 0; index < phase_names.size(); ++index) {
    if (static_cast<Phase>(index) == Phase::outside) continue;
    json[std::string(phase_names[index])] = figures(loop.phases[index].visits, loop.phases[index].total);
  }
  return json;
}

Json queues(const LoopReport& loop) {
  Json json = Json::object();
  for (std::size_t index = 0; index < queue_names.size(); ++index) {
    const auto& queue = loop.queues[index];
    json[std::string(queue_names[index])] = {{"max", queue ? Json(queue->max) : Json()},
                                             {"max_at_ms", queue ? ms(queue->max_at) : Json()}};
  }
  return json;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json known(std::uint32_t number) { return number == 0 ? Json() : Json(number); }

std::string_view owner_name(Frame::Owner owner) {
  constexpr std::array<std::string_view, 3> owners{"user", "dependency", "runtime"};
  return owners.at(static_cast<std::size_t>(owner));
}

Json frame_json(const Frame& frame) {
  return {{"function", name_of(frame)},
          {"file", text_or_null(frame.file)},
          {"line", known(frame.line)},
          {"column", known(frame.column)},
          {"owner", owner_name(frame.owner)},
          {"native", frame.native},
          {"inlined", frame.inlined},
          {"recursive", frame.recursive},
          {"async", frame.async},
          {"source", text_or_null(frame.source)}};
}

Json request_json(const Request& request) {
  return {{"method", request.method},
          {"path", text_or_null(request.path)},
          {"route", text_or_null(request.route)},
          {"trace_id", text_or_null(request.trace_id)},
          {"request_id", text_or_null(request.request_id)}};
}

Json endpoint_json(const Request& request) {
  return {{"method", request.method},
          {"route", text_or_null(request.route)},
          {"path", text_or_null(request.path)}};
}

Json request_time_json(const RequestTime& time) {
  const Request& request = time.request;
  const bool has_route = !request.route.empty();
  return {{"method", request.method},
          {has_route ? "route" : "path", has_route ? request.route : request.path},
          {"total_ms", ms(time.total)}};
}

Json function_json(const FunctionTime& time) {
  const Frame& function = time.function;
  return {{"function", name_of(function)},
          {"file", text_or_null(function.file)},
          {"line", known(function.line)},
          {"column", known(function.column)},
          {"owner", owner_name(function.owner)},
          {"package", text_or_null(std::string(package_of(function)))},
          {"native", function.native},
          {"self_ms", ms(time.self)},
          {"own_ms", ms(time.own)},
          {"total_ms", ms(time.total)},
          {"hot_line", known(time.hot_line)}};
}

Json package_json(const PackageTime& package) {
  return {{"package", text_or_null(package.name)},
          {"owner", owner_name(package.owner)},
          {"self_ms", ms(package.self)},
          {"total_ms", ms(package.total)}};
}

Json times_by_name(std::span<const std::string_view> names, std::span<const Duration> times) {
  Json json = Json::object();
  for (std::size_t index = 0; index < names.size(); ++index)
    json[std::string(names[index])] = ms(times[index]);
  return json;
}

Json profile_json(const ProfileReport& profile) {
  return {{"samples", profile.samples},
          {"sampled_ms", ms(profile.sampled)},
          {"activities_ms", times_by_name(activity_names, profile.activities)},
          {"phases_ms", times_by_name(phase_names, profile.phases)},
          {"functions", array_of(profile.functions, function_json)},
          {"packages", array_of(profile.packages, package_json)},
          {"routes", array_of(profile.requests.routes, request_time_json)},
          {"paths", array_of(profile.requests.paths, request_time_json)},
          {"unlisted_requests_ms", ms(profile.requests.unlisted)},
          {"no_request_ms", ms(profile.requests.no_request)}};
}

Json loop_json(const LoopReport& loop) {
  return {{"pid", loop.thread.pid},
          {"tid", loop.thread.tid},
          {"name", loop.name},
          {"thread_name", text_or_null(loop.thread_name)},
          {"runtime", loop.runtime},
          {"iterations", or_null(loop.iterations)},
          {"utilization", or_null(loop.utilization)},
          {"estimated", loop.estimated},
          {"observed_ms", ms(loop.observed)},
          {"timed_ms", ms(loop.timed())},
          {"waiting_ms", loop.utilization ? ms(loop.waiting) : Json()},
          {"outside_ms", or_null(loop.phases[static_cast<std::size_t>(Phase::outside)].total, ms)},
          {"phases", phases(loop)},
          {"queues", queues(loop)},
          {"iteration_busy", or_null(loop.iteration_busy, distribution)},
          {"timer_delay", or_null(loop.timer_delay, distribution)},
          {"callbacks", or_null(loop.callbacks, distribution)},
          {"drains", or_null(loop.drains, distribution)},
          {"delay_p99_ms", or_null(loop.delay_p99, ms)},
          {"profile", or_null(loop.profile, profile_json)}};
}

Json pool_json(const PoolReport& pool) {
  Json work = Json::object();
  for (const auto& [kind, jobs] : pool.work) {
    work[kind] = {{"count", jobs.count},
                  {"cancelled", jobs.cancelled},
                  {"wait", distribution(jobs.wait)},
                  {"run", distribution(jobs.run)},
                  {"delivery", distribution(jobs.delivery)}};
  }
  return {{"pid", pool.pid},
          {"size", or_null(pool.size)},
          {"max_queue_depth", pool.max_queue_depth},
          {"max_busy", pool.max_busy},
          {"saturated_ms", ms(pool.saturated)},
          {"estimated", pool.estimated},
          {"timed_ms", ms(pool.timed)},
          {"untimed_ms", ms(pool.untimed)},
          {"work", std::move(work)}};
}

Json frame_share_json(const FrameShare& part) {
  Json json = frame_json(part.frame);
  json["share"] = part.share;
  return json;
}

Json heap_json(const HeapUse& heap) { return {{"bytes", heap.bytes}, {"limit_bytes", heap.limit}}; }

Json culprit_json(const Culprit& culprit) {
  Json json = frame_share_json({culprit.frame, culprit.share});
  json["caller"] = or_null(culprit.caller, frame_json);
  json["package"] = text_or_null(culprit.package);
  json["runners_up"] = array_of(culprit.runners_up, frame_share_json);
  json["common_caller"] = or_null(culprit.common_caller, frame_share_json);
  return json;
}

Json time_json(const TimeSplit& time) {
  return {{"on_cpu_ms", ms(time.on_cpu)},
          {"javascript_ms", or_null(time.javascript, ms)},
          {"native_ms", or_null(time.native, ms)},
          {"gc_ms", or_null(time.gc, ms)},
          {"asleep_ms", ms(time.asleep)},
          {"waiting_for_cpu_ms", ms(time.waiting_for_cpu)},
          {"waiting_for_gil_ms", or_null(time.waiting_for_gil, ms)}};
}

Json thread_json(const NamedThread& thread) {
  return {{"tid", thread.tid}, {"name", text_or_null(thread.name)}};
}

Json gil_json(const GilEvidence& gil) {
  return {{"waited_ms", ms(gil.waited)}, {"holder", or_null(gil.holder, thread_json)}};
}

Json blocked_json(const Blocked& blocked) {
  return {{"syscall", blocked.syscall}, {"object", text_or_null(blocked.object)}};
}

Json spin_json(const SpinEvidence& spin) {
  return {{"polls", spin.polls}, {"cause", text_or_null(spin.cause)}};
}

Json load_json(const LoadEvidence& load) {
  return {{"utilization", load.utilization},
          {"stalls", load.stalls},
          {"longest_stall_ms", load.stalls > 0 ? ms(load.longest_stall) : Json()}};
}

Json pool_evidence(const PoolEvidence& pool) {
  const auto job_count = [&](const JobCount& jobs) -> Json {
    const auto origin = pool.origins.find(jobs.kind);
    const auto routes = pool.routes.find(jobs.kind);
    return {
        {"kind", jobs.kind},
        {"count", jobs.count},
        {"submitted_by", origin == pool.origins.end() ? Json() : culprit_json(origin->second)},
        {"routes", routes == pool.routes.end() ? Json::array() : array_of(routes->second, endpoint_json)}};
  };
  return {{"size", or_null(pool.size)},
          {"max_queue_depth", pool.max_queue_depth},
          {"max_wait_ms", ms(pool.max_wait)},
          {"slow_io_limit", pool.slow_io_limit},
          {"on_cpu", or_null(pool.on_cpu)},
          {"waiting_for_cpu", or_null(pool.waiting_for_cpu)},
          {"blocked", or_null(pool.blocked, blocked_json)},
          {"deepest", array_of(pool.deepest,
                               [](const JobCount& jobs) {
                                 return Json{{"kind", jobs.kind}, {"count", jobs.count}};
                               })},
          {"waiting", array_of(pool.waiting, job_count)},
          {"running", array_of(pool.running, job_count)}};
}

Json finding_json(const Finding& finding) {
  return {{"id", finding.id},
          {"kind", name_of(finding.kind)},
          {"pid", finding.thread.pid},
          {"tid", finding.thread.tid},
          {"thread_name", text_or_null(finding.thread_name)},
          {"phase", or_null(finding.phase, [](Phase phase) { return name_of(phase); })},
          {"started_unix_ms", or_null(finding.unix_start, whole_ms)},
          {"start_ms", ms(finding.start)},
          {"duration_ms", ms(finding.duration)},
          {"ongoing", finding.ongoing},
          {"estimated", finding.estimated},
          {"held_before_ms", or_null(finding.held_before, ms)},
          {"ticks_at_most", or_null(finding.ticks_at_most)},
          {"microtasks_run", or_null(finding.microtasks_run)},
          {"pool", or_null(finding.pool, pool_evidence)},
          {"spin", or_null(finding.spin, spin_json)},
          {"load", or_null(finding.load, load_json)},
          {"gil", or_null(finding.gil, gil_json)},
          {"blocked", or_null(finding.blocked, blocked_json)},
          {"cpu_quota", text_or_null(finding.quota)},
          {"paused_by", text_or_null(finding.paused_by)},
          {"death", text_or_null(finding.death)},
          {"heap", or_null(finding.heap, heap_json)},
          {"origin", name_of(finding.origin)},
          {"own_share", finding.own_share},
          {"time", or_null(finding.time, time_json)},
          {"culprit", or_null(finding.culprit, culprit_json)},
          {"call", or_null(finding.call, frame_share_json)},
          {"stack", array_of(finding.stack(), frame_json)},
          {"request", or_null(finding.request, request_json)},
          {"task", text_or_null(finding.task)},
          {"summary", finding.summary},
          {"advice", finding.advice}};
}

Json process_json(const ProcessReport& process) {
  return {{"pid", process.pid},
          {"command", process.command},
          {"runtime", process.runtime},
          {"version", text_or_null(process.version)},
          {"detail", name_of(process.detail)},
          {"exit_status", or_null(process.exit_status)},
          {"death", text_or_null(process.death)}};
}

Json excerpt_json(const Excerpt& excerpt) {
  return {{"from_ms", ms(excerpt.window.from)},
          {"to_ms", ms(excerpt.window.to)},
          {"recording_ms", ms(excerpt.recording_length)}};
}

Json loss_cause_json(const Lost& lost) {
  return {{"kind", name_of(lost.what)}, {"count", lost.count}, {"cause", lost.cause}};
}

Json loss_counts(const Losses& losses) {
  Json json = Json::object();
  for (std::size_t index = 0; index < loss_names.size(); ++index) {
    json[std::string(loss_names[index])] = losses[static_cast<Loss>(index)];
  }
  return json;
}

Json open_request_json(const OpenRequest& open) {
  Json json = request_json(open.request);
  json["age_ms"] = or_null(open.age, ms);
  return json;
}

Json task_json(const Task& task) {
  return {{"name", text_or_null(task.name)},
          {"running", task.is_running},
          {"stack", array_of(task.stack, frame_json)}};
}

Json keeper_json(const Keeper& keeper) {
  const auto& connection = keeper.connection;
  return {{"kind", keeper.kind},
          {"description", text_or_null(keeper.description)},
          {"count", keeper.count},
          {"due_in_ms", or_null(keeper.due_in, ms)},
          {"repeat_ms", or_null(keeper.repeat, ms)},
          {"callback", or_null(keeper.callback, frame_json)},
          {"direction", connection ? text_or_null(direction_text(*connection)) : Json()},
          {"silent_ms", connection ? ms(connection->silent_for) : Json()},
          {"sent_last", connection ? Json(connection->has_sent_last) : Json()}};
}

Json busy_loop_json(const CoreDump::BusyLoop& busy) {
  const Blocked blocked = busy.blocked.value_or(Blocked{});
  return {{"activity", name_of(busy.activity)},
          {"syscall", text_or_null(blocked.syscall)},
          {"object", text_or_null(blocked.object)},
          {"culprit", or_null(busy.culprit, culprit_json)},
          {"request", or_null(busy.request, request_json)},
          {"task", text_or_null(busy.task)},
          {"gil_holder", or_null(busy.gil_holder, thread_json)},
          {"between_ticks", busy.is_between_ticks}};
}

Json core_json(const CoreDump& core) { return {{"path", core.path}, {"signal", text_or_null(core.signal)}}; }

Json inspected_loop(const Inspection& inspection, const LoopStatus& loop) {
  const ThreadId thread = loop.totals.thread;
  const Finding* stall = inspection.stall_of(thread);
  const CoreDump::BusyLoop* busy = inspection.busy_in_core(thread);
  const auto keepers = inspection.keepers.find(thread);
  const auto requests = inspection.requests.find(thread);
  const auto tasks = inspection.tasks.find(thread);
  Json depths = Json::object();
  for (std::size_t index = 0; index < queue_names.size(); ++index)
    depths[std::string(queue_names[index])] = or_null(loop.depths[index]);
  return {{"pid", thread.pid},
          {"tid", thread.tid},
          {"name", loop.totals.name},
          {"thread_name", text_or_null(loop.totals.thread_name)},
          {"runtime", loop.totals.runtime},
          {"phase", or_null(loop.phase, [](Phase phase) { return name_of(phase); })},
          {"utilization", or_null(loop.totals.utilization)},
          {"stuck", inspection.core ? Json() : Json(stall != nullptr)},
          {"stopped", inspection.stopped.contains(thread.pid)},
          {"held_for_ms", inspection.core ? Json() : Json(ms(loop.held_for))},
          {"busy", busy != nullptr ? busy_loop_json(*busy) : Json()},
          {"finding", stall != nullptr ? finding_json(*stall) : Json()},
          {"stack", array_of(inspection.stack_of(thread), frame_json)},
          {"queues", std::move(depths)},
          {"requests",
           requests == inspection.requests.end() ? Json() : array_of(requests->second, open_request_json)},
          {"tasks", tasks == inspection.tasks.end() ? Json() : array_of(tasks->second, task_json)},
          {"kept_alive_by",
           keepers == inspection.keepers.end() ? Json() : array_of(keepers->second, keeper_json)}};
}

Json inspected_pool(const PoolStatus& pool) {
  return {{"pid", pool.pid},       {"size", or_null(pool.size)}, {"busy", pool.busy},
          {"queued", pool.queued}, {"running", pool.running},    {"waiting", pool.waiting}};
}

}  // namespace

std::string json_finding_line(Analysis::Moment moment, const Finding& finding, const std::string& recording) {
  constexpr std::array<std::string_view, 3> moments{"began", "revised", "ended"};
  Json json{{"event", moments.at(static_cast<std::size_t>(moment))}, {"recording", text_or_null(recording)}};
  json.update(finding_json(finding));
  return dump(json, -1) + "\n";
}

std::string json_inspection(const Inspection& inspection) {
  const Status& status = inspection.status;
  const Json json{
      {"schema", schema_version},
      {"started_unix_ms", status.unix_time > Duration::zero() ? whole_ms(status.unix_time) : Json()},
      {"duration_ms", ms(status.now)},
      {"core", or_null(inspection.core, core_json)},
      {"losses", loss_counts(status.losses)},
      {"loss_causes", array_of(status.losses.causes(), loss_cause_json)},
      {"seen_throughout", !status.losses.may_hide()},
      {"notes", status.notes},
      {"processes", array_of(status.processes, process_json)},
      {"loops",
       array_of(status.loops, [&](const LoopStatus& loop) { return inspected_loop(inspection, loop); })},
      {"pools", array_of(status.pools, inspected_pool)},
      {"findings", array_of(inspection.findings, finding_json)}};
  return dump(json, 2) + "\n";
}

std::string json_report(const Report& report) {
  const Json json{{"schema", schema_version},
                  {"started_unix_ms", whole_ms(report.unix_time)},
                  {"duration_ms", ms(report.duration)},
                  {"excerpt", or_null(report.excerpt, excerpt_json)},
                  {"stall_threshold_ms", ms(report.stall_threshold)},
                  {"source", report.source},
                  {"sample_rate", report.sample_rate},
                  {"complete", report.complete},
                  {"lost_events", report.losses[Loss::events]},
                  {"losses", loss_counts(report.losses)},
                  {"loss_causes", array_of(report.losses.causes(), loss_cause_json)},
                  {"seen_throughout", is_seen_throughout(report)},
                  {"notes", report.notes},
                  {"processes", array_of(report.processes, process_json)},
                  {"loops", array_of(report.loops, loop_json)},
                  {"pools", array_of(report.pools, pool_json)},
                  {"findings", array_of(report.findings, finding_json)},
                  {"findings_dropped", report.findings_dropped}};
  return dump(json, 2) + "\n";
}

std::string json_string(std::string_view text) { return dump(text, -1); }

std::string valid_utf8(std::string_view text) { return Json::parse(json_string(text)); }

}  // namespace loopscope::exporters
