// The parts of Node and V8 that often hold a loop, and what to do about each.
#pragma once

#include <array>

#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {

inline constexpr std::array node_costs{
    KnownCost{"async hooks",
              "promiseInitHook|promiseBeforeHook|promiseAfterHook|emitInitNative|emitInitScript|emitHook|"
              "_propagate|@node:internal/promise_hooks",
              "The code that awaits is not at fault. Up to Node 22, every promise visits each enabled "
              "AsyncLocalStorage: share one, and disable() those that are done with. Look for hooks that a "
              "tracing agent adds, too.",
              KnownCost::Reach::process, true, /*counts_callbacks=*/true},
    KnownCost{"process.report", "node::report::|node::GetNodeReport|=getReport",
              "It goes through every handle and CPU, and looks up the name of each socket. Call it once and "
              "keep the result, or set process.report.excludeNetwork."},
    KnownCost{"writing to the console", "@node:internal/console/|@node:internal/fs/sync_write_stream",
              "Node formats each line on the loop, and writes to a file, a pipe or a terminal synchronously. "
              "Log less, or use a logger that buffers, and see that the reader keeps up."},
    KnownCost{"making TLS contexts", "createSecureContext|node::crypto::SecureContext::",
              "Each one parses its certificates anew. Make one with tls.createSecureContext and pass it as "
              "secureContext, or share an Agent that keeps connections alive.",
              KnownCost::Reach::process},
    KnownCost{"Intl",
              "icu_|Intl|DateTimeFormat|NumberFormat|Collator|=toLocaleString|=toLocaleDateString|"
              "=toLocaleTimeString|=localeCompare",
              "Making a formatter or a collator is slow, and the toLocale methods and localeCompare may make "
              "one for each call. Make each once, and use it again."},
    KnownCost{"stack traces",
              "prepareStackTrace|CaptureSimpleStackTrace|CaptureAndSetErrorStack|ErrorUtils::|"
              "@node:internal/source_map/",
              "Make fewer errors, read their stack only to print it, or lower Error.stackTraceLimit. "
              "--enable-source-maps makes each trace much slower.",
              KnownCost::Reach::process},
    KnownCost{"cloning data", "StructuredClone|structuredClone|ValueSerializer|ValueDeserializer",
              "structuredClone and postMessage copy everything that a value reaches. Copy only the part that "
              "is needed, or transfer an ArrayBuffer."},
    KnownCost{"synchronous cryptography",
              "@node:internal/crypto/hash|@node:internal/crypto/cipher|@node:internal/crypto/sig|"
              "@node:internal/crypto/keys|@node:internal/crypto/diffiehellman",
              "Parse each key once, and take large inputs in parts, as a stream. crypto.subtle, and the "
              "forms that take a callback, run in the pool."},
    // OpenSSL's arithmetic is in assembly that cannot be unwound, so often it is all that a stack has.
    KnownCost{"public-key cryptography", "state_machine|bn_|mulx4x_internal|rsaz_|ecp_nistz|x25519_",
              "Node computes each TLS handshake on the loop. Keep connections alive, resume sessions, use "
              "an ECDSA key, or end TLS at a proxy.",
              KnownCost::Reach::process},
    KnownCost{"synchronous zlib", "Sync@node:zlib",
              "Use the asynchronous form, such as gzip in place of gzipSync, or a stream. Both run in the "
              "pool."},
    KnownCost{"WebAssembly", "(WebAssembly)|v8::internal::wasm::",
              "It runs on the thread that calls it, even behind a promise. Give it less to do in each call, "
              "and compile it once, with WebAssembly.compile."},
    // Compiled expressions leave no frame of their own under the builtin that runs them.
    KnownCost{"a regular expression", "RegExp|Irregexp|=test|=exec|=match|=search",
              "Rewrite it so that it cannot backtrack (look for a repeat within a repeat), and limit the "
              "length of its input."},
    KnownCost{"JSON", "JsonParse|JsonStringif", "Limit the size of the document, or stream it in parts."},
    KnownCost{"Buffer.concat", "concat@node:buffer",
              "Joining each new chunk to all the earlier ones copies them again and again. Keep the chunks "
              "in a list, and join them once."},
    KnownCost{"shifting an array", "ArrayShift|ArrayUnshift|ArrayPrototypeShift|ArrayPrototypeUnshift",
              "On a large array, shift and unshift move every element. Keep an index to the head, or use a "
              "linked list."},
    KnownCost{"Atomics.wait", "AtomicsWait", "Replace it with Atomics.waitAsync, or wait for a message."},
    KnownCost{"waiting for V8's background work", "NodePlatform::DrainTasks",
              "The loop has run out of work, and Node waits for V8's background compiling and collecting, "
              "for all threads, before it goes on or exits. If it should serve meanwhile, keep a timer or a "
              "port open.",
              KnownCost::Reach::process},
};

}  // namespace loopscope::trace
