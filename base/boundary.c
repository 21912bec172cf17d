#include "base/boundary.h"

#include <shale/shale.h>

shale_status report_null(shale_error *error, const char *call) {
    return report(error, SHALE_INVALID, "%s was given NULL for something that it needs", call);
}

shale_status check_reserved(const uint64_t *words, size_t count, shale_error *error) {
    for (size_t i = 0; i < count; i++)
        if (words[i])
            return report(error, SHALE_UNSUPPORTED,
                          "a reserved field is set: zero the descriptor first, or use a shale "
                          "later than %d.%d",
                          SHALE_VERSION_MAJOR, SHALE_VERSION_MINOR);
    return SHALE_OK;
}
