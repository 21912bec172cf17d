// Checks that every public call makes of what it is given.
#pragma once

#include "base/failure.h"

// `call` is the public function's name.
shale_status report_null(shale_error *error, const char *call);

// A reserved field that is set asks for something that a later version added.
#define CHECK_RESERVED(desc, error) \
    check_reserved((desc)->reserved, COUNT_OF((desc)->reserved), error)
shale_status check_reserved(const uint64_t *words, size_t count, shale_error *error);
