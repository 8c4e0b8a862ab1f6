#include "probes/runtimes/stacks/request.hpp"

#include <algorithm>
#include <codecvt>
#include <locale>

namespace loopscope::probes {
namespace {

constexpr std::string_view ellipsis = "…";

std::string marked_if_cut(const request_text& text) {
  return std::string(copied_part(text)).append(text.length > sizeof text.bytes ? ellipsis : "");
}

bool is_method(std::string_view text) {
  constexpr std::size_t longest = 24;
  return !text.empty() && text.size() <= longest &&
         text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-_") == std::string_view::npos;
}

/// Empty for a target that has no path, as that of a CONNECT.
std::string path_in(const request_text& text) {
  std::string target = marked_if_cut(text);
  // Some servers put a session's id after a semicolon.
  target.resize(std::min(target.find_first_of("?#;"), target.size()));
  if (target.starts_with('/') || target == "*") return target;
  // A request to a proxy has a whole URL, which may hold a password.
  constexpr std::string_view before_host = "://";
  const std::size_t scheme_end = target.find(before_host);
  if (scheme_end == std::string::npos) return {};
  const std::size_t path = target.find('/', scheme_end + before_host.size());
  return path == std::string::npos ? "/" : target.substr(path);
}

/// A route is the program's own text, and so characters, where the client's is bytes.
std::string utf8_of_latin1(std::string_view text) {
  std::u16string characters;
  for (const unsigned char character : text) characters += character;
  return std::wstring_convert<std::codecvt_utf8<char16_t>, char16_t>().to_bytes(characters);
}

bool is_trace_id(std::string_view text) {
  constexpr std::size_t length = 32;
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos &&
         text.find_first_not_of('0') != std::string_view::npos;
}

/// A traceparent is VERSION-TRACE-PARENT-FLAGS.
std::string_view trace_id_in(const request_facts& facts) {
  constexpr std::size_t shortest = 55, start = 3, end = 35;
  const std::string_view header = copied_part(facts.texts[REQUEST_TRACEPARENT]);
  if (header.size() >= shortest && header[start - 1] == '-' && header[end] == '-' &&
      header.find_first_not_of("0123456789abcdef-") >= shortest &&
      is_trace_id(header.substr(start, end - start)))
    return header.substr(start, end - start);
  const std::string_view of_span = copied_part(facts.texts[REQUEST_SPAN_TRACE_ID]);
  return is_trace_id(of_span) ? of_span : "";
}

}  // namespace

std::optional<trace::Request> request_from(const request_facts& facts) {
  const request_text& route = facts.texts[REQUEST_ROUTE];
  trace::Request request{
      .method = std::string(copied_part(facts.texts[REQUEST_METHOD])),
      .path = path_in(facts.texts[REQUEST_TARGET]),
      .route = utf8_of_latin1(copied_part(route)).append(route.length > sizeof route.bytes ? ellipsis : ""),
      .trace_id = std::string(trace_id_in(facts)),
      .request_id = marked_if_cut(facts.texts[REQUEST_ID])};
  if (!is_method(request.method) || request.path.empty()) return std::nullopt;
  return request;
}

}  // namespace loopscope::probes
