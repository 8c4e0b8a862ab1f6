#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace loopscope::trace {

/// What tells one service from another on a host. Each is empty where there is none, and may hold any bytes.
struct Service {
  std::string name;  ///< the process's title, or its program and script
  std::string unit;  ///< of systemd
  std::string container;
  std::string pod;  ///< its name, or its UID where that is not known
  std::string pod_uid;

  bool operator==(const Service&) const = default;
  /// As metrics and profiles label them.
  std::array<std::pair<std::string_view, std::string_view>, 5> labels() const {
    return {{{"name", name}, {"unit", unit}, {"container", container}, {"pod", pod}, {"pod_uid", pod_uid}}};
  }
};

/// By process id.
using Services = std::map<std::int32_t, Service>;

}  // namespace loopscope::trace
