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
    const Memory& memory = memory_;
    const int type = memory.get<int>(handle + HANDLE_TYPE).value_or(0);
    if (type != HANDLE_TYPE_TCP && type != HANDLE_TYPE_PIPE) return;
    const v8::Heap heap(memory, build_.layout);
    const v8::Value socket = socket_of(heap, handle);
    const auto add = [&](v8::Value message, std::optional<trace::Duration> age) {
      auto request = describe(memory, message);
      if (!request) return;
      // The parser keeps no time once the request has been received, but the kernel does.
      if (const auto tcp =
              age ? std::nullopt : tcp_state_of_(memory.get<int>(handle + STREAM_FD).value_or(-1)))
        age = tcp->since_received;
      found.push_back({std::move(*request), age});
    };
    const v8::Value answered = heap.property(heap.property(socket, "_httpMessage"), "req");
    const v8::Value received = heap.property(heap.property(socket, "parser"), "incoming");
    add(answered, std::nullopt);
    if (received != answered) add(received, std::nullopt);
    for (const v8::Value stream : streams_of(heap, socket)) add(stream, age_of_stream(heap, stream));
  }

 private:
  /// With TLS, the handle's owner is the raw socket, which knows the TLSSocket only through a listener.
  v8::Value socket_of(const v8::Heap& heap, Address handle) const {
    constexpr std::size_t most_listeners = 8;
    const Address wrapper = heap.memory().pointer(handle);
    const v8::Value object = heap.value_at(heap.memory().pointer(wrapper + build_.jobs->handle));
    const v8::Value socket = heap.symbol_property(object, "owner_symbol");
    const v8::Value on_error = heap.property(heap.property(socket, "_events"), "error");
    std::vector<v8::Value> listeners = heap.items_of(on_error, most_listeners);
    listeners.push_back(on_error);
    for (const v8::Value listener : listeners) {
      if (!heap.is_function(listener)) continue;
      const v8::Value self = heap.variable(heap.field(listener, heap.layout().function_context), "this");
      if (heap.property(self, "_parent") == socket) return self;
    }
    return socket;
  }

  static std::vector<v8::Value> streams_of(const v8::Heap& heap, v8::Value socket) {
    // Some releases take the symbol from a module that does not export it.
    v8::Value session = heap.property(socket, "undefined");
    for (const char* symbol : {"kBoundSession", "kSession"}) {
      if (!session.is_object()) session = heap.symbol_property(socket, symbol);
    }
    return heap.values_of(heap.property(heap.symbol_property(session, "state"), "streams"), most_streams);
  }

  /// A native Http2Stream has statistics that start with when it began, a zero for its end, and when its
  /// first header came.
  std::optional<trace::Duration> age_of_stream(const v8::Heap& heap, v8::Value stream) const {
    constexpr std::size_t searched_words = 64, embedder_words = 4;
    const v8::Value object = heap.symbol_property(stream, "kHandle");
    if (!process_.is_live() || !object.is_object()) return std::nullopt;
    const Memory& memory = heap.memory();
    for (const Address native : memory.words(object.at(3 * v8::word), embedder_words)) {
      if (heap.value_at(memory.pointer(native + build_.jobs->handle)) != object) continue;
      const std::vector<Address> words = memory.words(native, searched_words);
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
  std::optional<trace::Request> describe(const Memory& memory, v8::Value message) {
    if (!message.is_object()) return std::nullopt;
    node_begin_search(&memory, &environment_.addresses, search_.get(), /*is_wanted=*/true);
    search_->found.has_request = 0;
    search_add(search_.get(), message.bits, 0);
    finish_search(search_.get());
    return search_->found.has_request != 0 ? routes_.request_of(search_->found.request) : std::nullopt;
  }

  Process& process_;
  CachedMemory memory_{process_.memory()};
  const Build& build_;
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
