// The parts of the reader of a pipeline's YAML. read.c calls them in order, buffers first.
#pragma once

#include "harness/offload/test.h"

void offload_read_buffers(arena *memory, offload_test *test, const tree *list);
void offload_read_samplers(arena *memory, offload_test *test, const tree *list);
void offload_read_sets(arena *memory, offload_test *test, const tree *list);

// The whole number under `key`, which must be from `least` to `most`, or else the default.
uint32_t offload_number(arena *memory, const tree *node, const char *key, uint32_t least,
                        uint32_t most, uint32_t default_value);
uint32_t offload_required_number(arena *memory, const tree *node, const char *key, uint32_t least,
                                 uint32_t most);

// Fails as unsupported if the node has any of the keys.
void offload_refuse_keys(arena *memory, const tree *node, name_list keys, const char *feature);
