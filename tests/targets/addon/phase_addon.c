// A Node addon that starts handles which JavaScript cannot: as it is loaded, one for the phase in $PHASE.
#include <string.h>

#include "../common.h"

static uv_idle_t idle;
static uv_prepare_t prepare;

static void on_idle(uv_idle_t* handle) {
  spin(300);
  uv_idle_stop(handle);
}

static void on_prepare(uv_prepare_t* handle) {
  spin(300);
  uv_prepare_stop(handle);
}

void* napi_register_module_v1(void* env, void* exports) {
  (void)env;
  const char* phase = getenv("PHASE");
  if (phase != NULL && strcmp(phase, "idle") == 0) {
    uv_idle_init(uv_default_loop(), &idle);
    uv_idle_start(&idle, on_idle);
  } else {
    uv_prepare_init(uv_default_loop(), &prepare);
    uv_prepare_start(&prepare, on_prepare);
  }
  return exports;
}
