// Even in a static program, glibc loads the modules that the host's nsswitch.conf names. They belong to
// another C library, and can crash it. So only the services that are built in are used.
#include <nss.h>

#include <initializer_list>

namespace {

[[gnu::constructor]] void use_builtin_services() {
  for (const char* database : {"passwd", "group", "initgroups", "services"})
    __nss_configure_lookup(database, "files");
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace
