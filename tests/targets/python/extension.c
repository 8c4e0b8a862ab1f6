// Stands between two frames of Python's.
volatile int calls;

void call_back(void (*callback)(void)) {
  callback();
  ++calls;
}
