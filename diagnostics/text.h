// Users' text, on its way in from a file and out to JSON.
#pragma once

#include "base/file.h"

// In place, drops any byte order mark and makes lines end in LF. UTF-16 is refused.
file_contents input_as_text(arena *memory, const char *path, file_contents file);

// The first character of UTF-8 text, and its size. A byte that begins none, as in a file's name in
// Latin-1, gives the replacement.
enum { REPLACEMENT_CHARACTER = 0xFFFD };
uint32_t text_character(const char *text, size_t *size);

// `text` as a string in JSON, or in YAML.
const char *json_quote(arena *memory, const char *text);
