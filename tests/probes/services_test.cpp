#include "probes/capture/sources/services.hpp"

#include <gtest/gtest.h>

namespace loopscope::probes {
namespace {

using trace::Service;

TEST(Services, AreReadFromTheCgroupsOfSystemdAndOfEachContainerRuntime) {
  const std::string id(64, 'a');
  const std::string uid = "0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0";
  const std::string escaped = "0b1c2d3e_4f50_6172_8394_a5b6c7d8e9f0";
  const std::vector<std::pair<std::string, Service>> cases{
      {"0::/\n", {}},
      {"", {}},
      {"0::/system.slice/api.service\n", {.unit = "api.service"}},
      {"0::/system.slice/system-web.slice/web@3.service/worker\n", {.unit = "web@3.service"}},
      {"0::/user.slice/user-1000.slice/user@1000.service/app.slice/bot.service\n", {.unit = "bot.service"}},
      {"4:cpu:/other.service\n1:name=systemd:/system.slice/api.service\n", {.unit = "api.service"}},
      {"0::/system.slice/podcast.service\n", {.unit = "podcast.service"}},
      {"0::/system.slice/docker-" + id + ".scope\n", {.container = id}},
      {"5:memory:/docker/" + id + "\n0::/\n", {.container = id}},
      {"0::/machine.slice/libpod-" + id + ".scope/container\n", {.container = id}},
      {"0::/kubepods/burstable/pod" + uid + "/" + id + "\n", {.container = id, .pod_uid = uid}},
      {"0::/../../kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod" + escaped +
           ".slice/cri-containerd-" + id + ".scope\n",
       {.container = id, .pod_uid = uid}},
      {"0::/system.slice/containerd.service/kubepods-pod" + escaped + ".slice:cri-containerd:" + id + "\n",
       {.unit = "containerd.service", .container = id, .pod_uid = uid}}};
  for (const auto& [cgroups, expected] : cases)
    EXPECT_EQ(service_in_cgroups(cgroups).labels(), expected.labels()) << cgroups;
}

TEST(Services, ANameHoldsNoArgumentThatATitleRepeats) {
  for (const auto& [title, name] :
       std::map<std::string, std::string>{{"next-server (v14.2.3)", "next-server (v14.2.3)"},
                                          {"/usr/bin/redis", "redis"},
                                          {"@shop/api", "@shop/api"},
                                          {"node /srv/app.js --password hunter2", "node app.js"},
                                          {"api token=hunter2", "api"},
                                          {"/usr/bin/node app.js postgres://db/hunter2", "node app.js"},
                                          {"api bob:hunter2@db", "api"}})
    EXPECT_EQ(name_in_title(title), name);
}

}  // namespace
}  // namespace loopscope::probes
