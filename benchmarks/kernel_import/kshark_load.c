// Loads a trace as KernelShark does before it draws, without its plugins.

#include <libkshark.h>
#include <stdio.h>

int main(int argc, char** argv) {
  struct kshark_context* context = NULL;
  struct kshark_entry** entries = NULL;
  if (argc != 2 || !kshark_instance(&context)) return 2;
  const int stream = kshark_open(context, argv[1]);
  const ssize_t count = stream < 0 ? -1 : kshark_load_entries(context, stream, &entries);
  printf("%zd\n", count);
  return count <= 0;
}
