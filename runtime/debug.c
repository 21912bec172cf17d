// The calls that read what a device's checks and traces have found.
#include "interp/debug/history/history.h"
#include "runtime/backend.h"

void shale_debug_begin_frame(shale_device *device, uint32_t frame) {
    if (!device)
        return;
    pthread_mutex_lock(&device->work_lock);
    debug_begin_frame(device->debug, frame);
    pthread_mutex_unlock(&device->work_lock);
}

const shale_finding *shale_debug_findings(const shale_device *device, size_t *count) {
    if (count)
        *count = 0;
    return device && count ? debug_findings(device->debug, count) : NULL;
}

const shale_trace *shale_debug_traces(const shale_device *device, size_t *count) {
    if (count)
        *count = 0;
    return device && count ? debug_traces(device->debug, count) : NULL;
}

shale_status shale_history_start(shale_device *device, const shale_history_desc *desc,
                                 shale_error *error) {
    if (!device || !desc || (desc->followed_count && !desc->followed))
        return report_null(error, __func__);
    if (device->backend != &cpu_backend)
        return report(error, SHALE_INVALID, "only the cpu device keeps a history or a record");
    bool is_used = debug_history(device->debug);
    for (int kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        is_used |= device->objects[kind] != NULL;
    if (is_used)
        return report(error, SHALE_INVALID, "a history starts once, before any object is created");
    shale_status status = CHECK_RESERVED(desc, error);
    if (status == SHALE_OK && !history_start(device->debug, desc))
        return report_no_memory(error);
    return status;
}

const shale_history *shale_history_query(shale_device *device) {
    return device ? history_query(debug_history(device->debug), NULL) : NULL;
}

static shale_status check_settings(const shale_debug_desc *settings, const char *name,
                                   shale_error *error) {
    if ((unsigned)settings->focus > SHALE_FOCUS_PRIMITIVE)
        return report(error, SHALE_INVALID, "%d is not a kind of focus", settings->focus);
    if (settings->trace && !settings->focus)
        return report(error, SHALE_INVALID,
                      "a trace needs a pixel, a vertex or an invocation to focus on");
    if ((settings->check || settings->trace) && name && strcmp(name, "cpu") != 0)
        return report(error, SHALE_INVALID,
                      "checks and traces run only on the cpu device, not on '%s'", name);
    if (settings->dump && name && strcmp(name, "cpu") != 0)
        return report(error, SHALE_INVALID, "only the cpu device has IR to dump, not '%s'", name);
    return CHECK_RESERVED(settings, error);
}

shale_status device_start_debugging(shale_device *device, const shale_device_desc *desc,
                                    shale_error *error) {
    shale_status status =
        desc->debug ? check_settings(desc->debug, desc->backend, error) : SHALE_OK;
    if (status == SHALE_OK && !(device->debug = debug_create(desc->debug)))
        return report_no_memory(error);
    return status;
}
