// How a call reports failure.
#ifndef SHALE_STATUS_H
#define SHALE_STATUS_H

#ifdef __cplusplus
#define SHALE_API extern "C" __attribute__((visibility("default")))
#else
#define SHALE_API __attribute__((visibility("default")))
#endif

typedef enum shale_status {
    SHALE_OK,
    SHALE_INVALID,     // bad input, or input past a limit
    SHALE_UNSUPPORTED, // valid input that needs a feature that shale lacks
    SHALE_NO_MEMORY,
    SHALE_CANCELLED, // by shale_commands_cancel
} shale_status;

// Written only on failure. Every call accepts NULL in its place.
typedef struct shale_error {
    char message[1024];
} shale_error;

#endif
