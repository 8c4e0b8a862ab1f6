#include "probes/runtimes/node/http/open_requests.hpp"

#include <algorithm>

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::node {
namespace {

constexpr std::size_t most_open_requests = 100'000;
constexpr std::size_t most_streams = 10'000;

class OpenRequestReader {
 public:
  OpenRequestReader(Process& process, const Build& build, const Environment& environment,
                    ExpressRoutes& routes)
      : process_(process),
        build_(build),
        environment_(environment),
        routes_(routes),
        tcp_state_of_(process.descriptors().tcp_states()) {}

  void add_connection(Address handle, std::vector<trace::OpenRequest>& found) {
    const int type = memory_.get<int>(handle + HANDLE_TYPE).value_or(0);
    if (type != HANDLE_TYPE_TCP && type != HANDLE_TYPE_PIPE) return;
    const v8::Value socket = socket_of(handle);
    const auto add = [&](v8::Value message, std::optional<trace::Duration> age) {
      auto request = describe(message);
      if (!request) return;
      // The parser keeps no time once the request has been received, but the kernel does.
      if (const auto tcp =
              age ? std::nullopt : tcp_state_of_(memory_.get<int>(handle + STREAM_FD).value_or(-1)))
        age = tcp->since_received;
      found.push_back({std::move(*request), age});
    };
    const v8::Value answered = heap_.property(heap_.property(socket, "_httpMessage"), "req");
    const v8::Value received = heap_.property(heap_.property(socket, "parser"), "incoming");
    add(answered, std::nullopt);
    if (received != answered) add(received, std::nullopt);
    for (const v8::Value stream : streams_of(socket)) add(stream, age_of_stream(stream));
  }

 private:
  /// With TLS, the handle's owner is the raw socket, which knows the TLSSocket only through a listener.
  v8::Value socket_of(Address handle) const {
    constexpr std::size_t most_listeners = 8;
    const Address wrapper = memory_.pointer(handle);
    const v8::Value object = heap_.value_at(memory_.pointer(wrapper + build_.jobs->handle));
    const v8::Value socket = heap_.symbol_property(object, "owner_symbol");
    const v8::Value on_error = heap_.property(heap_.property(socket, "_events"), "error");
    std::vector<v8::Value> listeners = heap_.items_of(on_error, most_listeners);
    listeners.push_back(on_error);
    for (const v8::Value listener : listeners) {
      if (!heap_.is_function(listener)) continue;
      const v8::Value self = heap_.variable(heap_.field(listener, heap_.layout().function_context), "this");
      if (heap_.property(self, "_parent") == socket) return self;
    }
    return socket;
  }

  std::vector<v8::Value> streams_of(v8::Value socket) const {
    // Some releases take the symbol from a module that does not export it.
    v8::Value session = heap_.property(socket, "undefined");
    for (const char* symbol : {"kBoundSession", "kSession"}) {
      if (!session.is_object()) session = heap_.symbol_property(socket, symbol);
    }
    return heap_.values_of(heap_.property(heap_.symbol_property(session, "state"), "streams"), most_streams);
  }

  /// A native Http2Stream has statistics that start with when it began, a zero for its end, and when its
  /// first header came.
  std::optional<trace::Duration> age_of_stream(v8::Value stream) const {
    constexpr std::size_t searched_words = 64, embedder_words = 4;
    const v8::Value object = heap_.symbol_property(stream, "kHandle");
    if (!process_.is_live() || !object.is_object()) return std::nullopt;
    for (const Address native : memory_.words(object.at(3 * v8::word), embedder_words)) {
      if (heap_.value_at(memory_.pointer(native + build_.jobs->handle)) != object) continue;
      const std::vector<Address> words = memory_.words(native, searched_words);
      for (std::size_t index = 0; index + 2 < words.size(); ++index) {
        constexpr std::uint64_t a_second = 1'000'000'000;
        const std::uint64_t began = words[index].value, first_header = words[index + 2].value;
        const trace::Duration age = Clock::now() - untrusted_instant(process_, began);
        if (began > a_second && !words[index + 1] && first_header > began &&
            first_header - began < a_second && age.count() >= 0 &&
            age <= process_.age_of(process_.pid()).value_or(age) + std::chrono::seconds(1))
          return age;
      }
    }
    return std::nullopt;
  }

  /// By the same search as in a snapshot, which also tells whether the request is in flight.
  std::optional<trace::Request> describe(v8::Value message) {
    if (!message.is_object()) return std::nullopt;
    node_begin_search(&memory_, &environment_.addresses, search_.get(), /*is_wanted=*/true);
    search_->found.has_request = 0;
    search_add(search_.get(), message.bits, 0);
    finish_search(search_.get());
    return search_->found.has_request != 0 ? routes_.request_of(search_->found.request) : std::nullopt;
  }

  Process& process_;
  CachedMemory memory_{process_.memory()};
  const Build& build_;
  v8::Heap heap_{memory_, build_.layout};
  const Environment& environment_;
  ExpressRoutes& routes_;
  std::function<std::optional<TcpState>(int)> tcp_state_of_;
  std::unique_ptr<request_search> search_ = std::make_unique<request_search>();
};

}  // namespace

std::vector<trace::OpenRequest> read_open_requests(Process& process, const Build& build,
                                                   const Environment& environment, ExpressRoutes& routes,
                                                   std::span<const Address> handles) {
  std::vector<trace::OpenRequest> found;
  OpenRequestReader reader(process, build, environment, routes);
  for (const Address handle : handles) {
    if (found.size() < most_open_requests) reader.add_connection(handle, found);
  }
  std::ranges::stable_sort(found, std::greater{}, &trace::OpenRequest::age);
  return found;
}

}  // namespace loopscope::probes::node
