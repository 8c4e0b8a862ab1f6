// CPython with asyncio, on its own loop or on uvloop.
#include <array>

#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

/// By the name that it is imported by. A wheel keeps its libraries in a folder such as numpy.libs.
std::string_view python_package_at(std::string_view file) {
  constexpr std::string_view folder = "-packages/";
  const std::size_t at = file.rfind(folder);
  if (at == std::string_view::npos) return {};
  const std::string_view within = file.substr(at + folder.size());
  return within.substr(0, within.find_first_of("/."));
}

bool is_importer(const Frame& frame) { return frame.file.starts_with("<frozen importlib"); }

constexpr auto any_caller = KnownCost::Reach::process;

constexpr std::array python_costs{
    KnownCost{"a synchronous HTTP request", "@/http/client.py|@/urllib/request.py",
              "Await an asynchronous client, such as aiohttp or httpx.AsyncClient, or wrap the call in "
              "asyncio.to_thread.",
              any_caller},
    KnownCost{"a child process", "@/subprocess.py",
              "Start it with asyncio.create_subprocess_exec, and await its communicate()."},
    KnownCost{"a DNS lookup", "getaddrinfo|gethostby", "Await loop.getaddrinfo, which runs in the executor."},
    KnownCost{"waiting for another thread",
              "Future.result@/concurrent/futures/|Condition.wait@/threading.py|Thread.join@/threading.py",
              "Await the thread's future through asyncio.wrap_future, or wait in asyncio.to_thread. Between "
              "tasks, use asyncio's own Queue, Event and Lock."},
    KnownCost{
        "logging", "@/logging/",
        "Its handlers format and write on the loop. Log less, or put a QueueHandler before them, with a "
        "QueueListener to do the writing.",
        any_caller},
    KnownCost{
        "making TLS contexts", "create_default_context@/ssl.py|SSLContext.load_default_certs@/ssl.py",
        "Each one parses its certificates anew. Make one SSLContext, or one client, and use it for every "
        "connection.",
        any_caller},
    KnownCost{"JSON", "@/json/",
              "It holds the GIL throughout, so a thread is no help. Keep documents small, or handle them in "
              "pieces or in another process."},
    KnownCost{
        "a regular expression", "sre_|@/re/",
        "Look for nested quantifiers, which backtrack without end on some input, and limit the length of "
        "what it is run on. It holds the GIL throughout, so a thread is no help."},
    KnownCost{"deepcopy", "deepcopy@/copy.py",
              "Copy only the parts that change, or share data that never does."},
    KnownCost{"SQLite", "sqlite3_step|pysqlite_",
              "Its queries run on the thread that makes them. Make them in asyncio.to_thread."},
};

}  // namespace

const Vocabulary& python_vocabulary() {
  static constexpr Vocabulary words{
      .name = "python",
      .display_name = "asyncio",
      .built_on = "libuv",
      .subject = "Python",
      .language = "Python",
      .off_loop = "a ProcessPoolExecutor",
      .slices = "with await asyncio.sleep(0) between them",
      .startup_ends = "the application has been imported",
      .smaller_heap = "such as tracemalloc takes, and call gc.freeze() once the program has started",
      .pool_size = "default executor (loop.set_default_executor)",
      .fewer_lookups = "Cache lookups or keep connections alive",
      .unblock = "Await an asynchronous form of the call",
      .waiting_thread = "a thread, with asyncio.to_thread",
      .timer = "await asyncio.sleep",
      .await_event = "Await an Event, a Queue or a Future",
      .polling_timer = "asyncio.sleep with a delay above 0",
      .fewer_modules = "Import heavy modules only where they are needed; python -X importtime shows which",
      .loads_modules = is_importer,
      .package_at = python_package_at,
      .known_costs = python_costs,
  };
  return words;
}

}  // namespace loopscope::trace
