// A Node addon that exports one function. Node-API is declared here, so that no headers are needed.
#include <stddef.h>

typedef void* (*callback)(void* env, void* info);
int napi_create_function(void* env, const char* name, size_t length, callback call, void* data,
                         void** result);
unsigned long resize_image(void);

static void* resize(void* env, void* info) {
  (void)env;
  (void)info;
  resize_image();
  return NULL;
}

void* napi_register_module_v1(void* env, void* exports) {
  napi_create_function(env, NULL, 0, resize, NULL, &exports);
  return exports;
}
