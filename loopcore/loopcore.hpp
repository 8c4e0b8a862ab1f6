// The whole library.
#pragma once

#include "loopcore/dns.hpp"
#include "loopcore/fs.hpp"
#include "loopcore/loop.hpp"
#include "loopcore/pool.hpp"
#include "loopcore/promise.hpp"
#include "loopcore/stream.hpp"
#include "loopcore/watch.hpp"
