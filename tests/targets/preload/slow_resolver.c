// A resolver that takes its time and answers every name with the loopback address, using no network.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

enum { lookup_us = 150000 };

int getaddrinfo(const char* name, const char* service, const struct addrinfo* hints,
                struct addrinfo** result) {
  (void)name;
  (void)hints;
  usleep(lookup_us);
  const struct addrinfo numeric = {
      .ai_flags = AI_NUMERICHOST, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  __typeof__(&getaddrinfo) real = dlsym(RTLD_NEXT, "getaddrinfo");
  return real("127.0.0.1", service, &numeric, result);
}
