#pragma once

#include <string>
#include <string_view>

namespace loopscope::probes::node {

/// Names a node::ThreadPoolWork after the category that Node gives it and its demangled class, which may
/// be empty: "crypto" and "DeriveBitsJob<PBKDF2Traits>" give "crypto.pbkdf2".
std::string job_name(std::string_view category, std::string_view class_name);
/// The package that an addon's file belongs to, or else the file's own name.
std::string addon_name(const std::string& path);

}  // namespace loopscope::probes::node
