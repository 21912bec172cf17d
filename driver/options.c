// The driver's options, which are environment variables.
#include "diagnostics/handover.h"
#include "driver/instance.h"
#include "engine/engine.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *option_text(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static shale_status read_number(const char *name, uint64_t most, uint64_t *number,
                                shale_error *error) {
    const char *text = option_text(name);
    if (!text)
        return SHALE_OK;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (errno || *end || strchr(text, '-') || *number < 1 || *number > most)
        return report(error, SHALE_INVALID,
                      "%s must be a whole number from 1 to %" PRIu64 ", not '%s'", name, most,
                      text);
    return SHALE_OK;
}

static shale_status read_conformance(VkConformanceVersion *version, shale_error *error) {
    const char *text = option_text("SHALE_CONFORMANCE_VERSION");
    char rest;
    if (text && sscanf(text, "%2hhu.%2hhu.%2hhu.%2hhu%c", &version->major, &version->minor,
                       &version->subminor, &version->patch, &rest) != 4)
        return report(error, SHALE_INVALID,
                      "SHALE_CONFORMANCE_VERSION must be like 1.3.0.0, not '%s'", text);
    return SHALE_OK;
}

static shale_status read_device_type(VkPhysicalDeviceType *type, shale_error *error) {
    static const char *const names[] = {
        [VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU] = "integrated", "discrete", "virtual", "cpu"};
    const char *text = option_text("SHALE_DEVICE_TYPE");
    for (*type = VK_PHYSICAL_DEVICE_TYPE_CPU; names[*type]; --*type)
        if (!text || strcmp(text, names[*type]) == 0)
            return SHALE_OK;
    return report(error, SHALE_INVALID,
                  "SHALE_DEVICE_TYPE must be cpu, integrated, discrete or virtual, not '%s'", text);
}

static shale_status read_switch(const char *name, bool *is_on, shale_error *error) {
    const char *text = option_text(name);
    *is_on = text && strcmp(text, "1") == 0;
    if (text && !*is_on && strcmp(text, "0") != 0)
        return report(error, SHALE_INVALID, "%s must be 0 or 1, not '%s'", name, text);
    return SHALE_OK;
}

static shale_status read_checks(driver_options *options, shale_error *error) {
    const char *text = option_text("SHALE_CHECK");
    options->checks = options->is_strict = text && strcmp(text, STRICT_CHECKS) == 0;
    if (options->is_strict || read_switch("SHALE_CHECK", &options->checks, NULL) == SHALE_OK)
        return SHALE_OK;
    return report(error, SHALE_INVALID, "SHALE_CHECK must be 0, 1 or " STRICT_CHECKS ", not '%s'",
                  text);
}

// Only `shale run` sets this.
static void read_frames(driver_options *options) {
    const char *text = option_text(HANDOVER_FRAMES);
    if (!text)
        return;
    char *end;
    options->first_frame = (uint32_t)strtoul(text, &end, 10);
    if ((options->hands_frames = *end == ':'))
        options->last_frame = (uint32_t)strtoul(end + 1, NULL, 10);
}

shale_status options_read(driver_options *options, shale_error *error) {
    uint64_t threads = 0, wave_size = ENGINE_DEFAULT_WAVE;
    *options = (driver_options){.max_loops = NO_LOOP_LIMIT};
    bool is_valid =
        isa_choose(option_text("SHALE_ISA"), &options->set, error) == SHALE_OK &&
        read_number("SHALE_THREADS", ENGINE_MAX_THREADS, &threads, error) == SHALE_OK &&
        read_number("SHALE_WAVE_SIZE", BATCH_LANES, &wave_size, error) == SHALE_OK &&
        check_wave_size((uint32_t)wave_size, error) == SHALE_OK &&
        read_number("SHALE_MAX_LOOPS", INT64_MAX, &options->max_loops, error) == SHALE_OK &&
        read_checks(options, error) == SHALE_OK &&
        read_switch("SHALE_NO_NATIVE", &options->no_native, error) == SHALE_OK &&
        read_switch("SHALE_DUMP", &options->dumps, error) == SHALE_OK &&
        read_device_type(&options->device_type, error) == SHALE_OK &&
        read_conformance(&options->conformance, error) == SHALE_OK;
    read_frames(options);
    options->threads = (uint32_t)threads;
    options->wave_size = (uint32_t)wave_size;
    return is_valid ? SHALE_OK : SHALE_INVALID;
}
