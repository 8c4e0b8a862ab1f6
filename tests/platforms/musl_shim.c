// What conda-forge's libstdc++ takes from glibc and musl lacks, so that it can serve a Node for musl.
#include <locale.h>
#include <time.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
unsigned __cpu_model[4];

int __cpu_indicator_init(void) { return 0; }

size_t __strftime_l(char* out, size_t size, const char* format, const struct tm* time, locale_t locale) {
  return strftime_l(out, size, format, time, locale);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
