#include "probes/runtimes/node/entry_script.hpp"

#include <gtest/gtest.h>

namespace loopscope::probes::node {
namespace {

using Words = std::vector<std::string>;

TEST(Launchers, AreKnownByTheirScriptOrTheirTitle) {
  for (const Words& command :
       {Words{"npm test"}, Words{"node", "/usr/lib/node_modules/npm/bin/npx-cli.js", "jest"},
        Words{"node", "/my app/.yarn/releases/yarn-4.5.0.cjs", "test"},
        Words{"node", "-r", "./.pnp.cjs", "/app/.yarn/releases/berry.js"}}) {
    EXPECT_TRUE(is_launcher(command)) << command.back();
  }
  for (const Words& command : {Words{}, Words{"node"}, Words{"node", "yarn-shop.js"},
                               Words{"node", "app.js", "npm"}, Words{"node", "--title", "npm", "app.js"}}) {
    EXPECT_FALSE(is_launcher(command)) << testing::PrintToString(command);
  }
}

}  // namespace
}  // namespace loopscope::probes::node
