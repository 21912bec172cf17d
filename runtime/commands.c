// Command lists: their life, the frame in which each command is recorded, and submission.
#include "runtime/backend.h"

#include "base/float_mode.h"

static void empty_list(object *self) {
    shale_commands *commands = (shale_commands *)self;
    backend_destroy(self);
    FOR_EACH (used, commands->used)
        object_release(*used);
    arena_free(&commands->memory);
    arena_free(&commands->compact);
    // Other threads may be using the fields before this one.
    memset(&commands->memory, 0, sizeof *commands - offsetof(shale_commands, memory));
    commands->memory.on_failure = commands->compact.on_failure = &commands->mistake;
}

shale_status shale_commands_create(shale_device *device, shale_commands **commands,
                                   shale_error *error) {
    if (!device || !commands)
        return REFUSE_NULL(commands, error);
    *commands = object_create(device, OBJECT_COMMANDS, sizeof **commands, NULL, empty_list);
    if (!*commands)
        return report_no_memory(error);
    shale_commands_reset(*commands);
    return SHALE_OK;
}

void shale_commands_destroy(shale_commands *commands) {
    object_release((object *)commands);
}

static void set_cancelled(shale_commands *commands, bool is_cancelled) {
    shale_device *device = commands->base.device;
    pthread_mutex_lock(&device->objects_lock);
    commands->is_cancelled = is_cancelled;
    if (device->running == commands)
        device->is_stopping = is_cancelled;
    pthread_mutex_unlock(&device->objects_lock);
}

static void set_running(shale_device *device, const shale_commands *commands) {
    pthread_mutex_lock(&device->objects_lock);
    device->running = commands;
    device->is_stopping = commands && commands->is_cancelled;
    pthread_mutex_unlock(&device->objects_lock);
}

void shale_commands_reset(shale_commands *commands) {
    if (!commands)
        return;
    empty_list(&commands->base);
    set_cancelled(commands, false);
}

void shale_commands_cancel(shale_commands *commands) {
    if (commands)
        set_cancelled(commands, true);
}

shale_status shale_commands_check(const shale_commands *commands, shale_error *error) {
    if (!commands)
        return report_null(error, __func__);
    if (commands->mistake.status != SHALE_OK && error)
        *error = commands->message;
    return commands->mistake.status;
}

shale_status shale_commands_submit(shale_commands *commands, shale_error *error) {
    if (!commands)
        return report_null(error, __func__);
    shale_status status = shale_commands_check(commands, error);
    if (status != SHALE_OK)
        return status;
    if (commands->pass)
        return report(error, SHALE_INVALID, "the last pass has not ended: call shale_end_pass");
    shale_device *device = commands->base.device;
    pthread_mutex_lock(&device->work_lock);
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    set_running(device, commands);
    if (!device->is_stopping)
        status = device->backend->submit(commands, error);
    if (device->is_stopping)
        status = report(error, SHALE_CANCELLED, "the submission was cancelled");
    set_running(device, NULL);
    float_mode_swap(callers);
    pthread_mutex_unlock(&device->work_lock);
    return status;
}

typedef struct recording {
    shale_commands *commands;
    recorder *append;
    const void *arguments;
    bool belongs_in_pass;
} recording;

static void run_recorder(void *context) {
    const recording *call = context;
    if (!call->arguments)
        REJECT(call->commands, "it was given NULL for something that it needs");
    if (call->belongs_in_pass != (call->commands->pass != NULL))
        REJECT(call->commands,
               call->belongs_in_pass ? "no pass has begun" : "a pass has begun and not ended");
    call->append(call->commands, call->arguments);
}

void record_command(shale_commands *commands, const char *call, recorder *append,
                    const void *arguments, bool belongs_in_pass) {
    if (!commands || commands->mistake.status != SHALE_OK)
        return;
    backend_destroy(&commands->base);
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    shale_error *message = &commands->message;
    shale_status status = attempt(&commands->mistake, message, run_recorder,
                                  &(recording){commands, append, arguments, belongs_in_pass});
    float_mode_swap(callers);
    if (status == SHALE_OK)
        return;
    if (commands->pass && commands->pass->label)
        report(message, status, "%s in pass \"%s\": %s", call, commands->pass->label,
               message->message);
    else
        report(message, status, "%s: %s", call, message->message);
}

void record_require(shale_commands *commands, shale_status status) {
    if (status != SHALE_OK)
        fail_again(&commands->mistake, status, &commands->message);
}

void record_object(shale_commands *commands, object *used, const char *role) {
    if (!used)
        REJECT(commands, "%s is missing", role);
    if (used->device != commands->base.device)
        REJECT(commands, "%s belongs to another device", used->name);
    if (map_insert(&commands->memory, &commands->is_used, &used, sizeof used)->number++)
        return;
    PUSH(&commands->memory, commands->used, used);
    object_retain(used);
}

void record_range(shale_commands *commands, shale_buffer_range *range, const char *role) {
    record_object(commands, (object *)range->buffer, role);
    record_require(commands, range_complete(range, &commands->message));
}

void record_region(shale_commands *commands, shale_region *region, const char *role) {
    record_object(commands, (object *)region->image, role);
    record_require(commands, region_complete(region, &commands->message));
}

void record_view(shale_commands *commands, shale_view *view, const char *role) {
    record_object(commands, (object *)view->image, role);
    record_require(commands, view_complete(view, &commands->message));
}
