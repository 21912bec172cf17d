// Reads two records, and says where their runs parted. diagnostics/record.c writes them.
#pragma once

#include "diagnostics/inquiry.h"

bool file_is_record(const char *path);

// Whether they are equal but for the places of source lines, which no comparison takes from the
// earlier.
bool records_are_one(file_contents first, file_contents second);

typedef struct record_comparison {
    const char *names[2]; // of the earlier record and the later
    file_contents texts[2];
    // Around the flags of a command that traces the later. If NULL, the record may have them.
    const char *before, *after;
    bool may_name_target;         // in that command
    const uint32_t *pixel, *size; // of a picture that differs, for that command; may be NULL
} record_comparison;

// Whole lines, or NULL if all passes left the same.
const char *records_compare(debugger *owner, const record_comparison *wanted);
