// Opening a device on one of the back ends, and the library's versions.
#include "runtime/backend.h"

#include "base/c_locale.h"
#include "base/float_mode.h"
#include "interp/debug/session.h"

#include <stdlib.h>

enum {
    NUMERICS_VERSION = 2,
    DEFAULT_MAX_LOOPS = 100000000,
};

static const backend *const backends[] = {&cpu_backend, &vulkan_backend};

const char *shale_version(void) {
    return SHALE_VERSION_TEXT;
}

uint32_t shale_numerics_version(void) {
    return NUMERICS_VERSION;
}

static shale_status open_backend(shale_device *device, const shale_device_desc *desc,
                                 shale_error *error) {
    const char *name = desc->backend ? desc->backend : cpu_backend.name;
    size_t length = strcspn(name, ":");
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strlen(backends[i]->name) == length && memcmp(backends[i]->name, name, length) == 0) {
            device->backend = backends[i];
            device->info.backend = backends[i]->name;
            return backends[i]->open(device, desc, name + length + (name[length] == ':'), error);
        }
    }
    return report(error, SHALE_INVALID, "unknown device '%s'; expected cpu, vulkan or vulkan:NAME",
                  name);
}

shale_status shale_device_create(const shale_device_desc *desc, shale_device **device,
                                 shale_error *error) {
    static const shale_device_desc defaults;
    if (!device)
        return report_null(error, __func__);
    desc = desc ? desc : &defaults;
    shale_device *created = *device = malloc(sizeof *created);
    if (!created)
        return report_no_memory(error);
    *created = (shale_device){
        .info.wave_size = desc->wave_size ? desc->wave_size : ENGINE_DEFAULT_WAVE,
        .info.max_loops = desc->max_loops ? desc->max_loops : DEFAULT_MAX_LOOPS,
        .objects_lock = PTHREAD_MUTEX_INITIALIZER,
        .work_lock = PTHREAD_MUTEX_INITIALIZER,
    };

    float_mode callers = float_mode_swap(FLOAT_MODE_PRESERVE);
    locale_t callers_locale = c_locale_enter();
    shale_status status = CHECK_RESERVED(desc, error);
    if (status == SHALE_OK)
        status = check_wave_size(created->info.wave_size, error);
    if (status == SHALE_OK)
        status = device_start_debugging(created, desc, error);
    if (status == SHALE_OK)
        status = open_backend(created, desc, error);
    uselocale(callers_locale);
    float_mode_swap(callers);
    if (status != SHALE_OK) {
        shale_device_destroy(created);
        *device = NULL;
    }
    return status;
}

void shale_device_destroy(shale_device *device) {
    if (!device)
        return;
    objects_finish_all(device);
    if (device->state)
        device->backend->close(device);
    debug_destroy(device->debug);
    free(device->addressed);
    pthread_mutex_destroy(&device->objects_lock);
    pthread_mutex_destroy(&device->work_lock);
    free(device);
}

const shale_device_info *shale_device_query(const shale_device *device) {
    return device ? &device->info : NULL;
}

bool shale_device_supports(const shale_device *device, const char *feature) {
    if (!device || !feature)
        return false;
    for (const char *const *name = device->info.features; *name; name++)
        if (strcmp(*name, feature) == 0)
            return true;
    return false;
}
