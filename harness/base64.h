// Bytes as text, in glTF's data URIs and in test reports.
#pragma once

#include "harness/input.h"

file_contents base64_decode(arena *memory, place where, const char *text);
void base64_append(arena *memory, text_buffer *text, const void *bytes, size_t size);
