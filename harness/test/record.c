#include "harness/test/record.h"

#include "harness/test/program.h"

typedef struct scene_recording {
    arena *memory;
    scene_request request;
    uint32_t frame;
    shale_device *device;
    text_buffer text;
} scene_recording;

const char *record_path_of(arena *memory, const char *golden) {
    return arena_format(memory, "%s.record", golden);
}

scene_request request_of_test(const test_settings *settings, const test_case *test) {
    scene_request request = settings->scene;
    request.inputs[0] = test->path;
    request.inputs[1] = NULL;
    request.variant = test->variant;
    request.document = test->document;
    return request;
}

static void run_frames(scene *loaded, void *context) {
    scene_recording *self = context;
    scene_moment moment = scene_moment_of(loaded, self->frame);
    scene_advance(loaded, &moment);
    record_append(self->memory, &(record_writer){self->frame}, shale_history_query(self->device),
                  self->memory, &self->text);
}

static void record_scene(void *context) {
    scene_recording *self = context;
    shale_error error;
    require_ok(self->memory, (place){0},
               shale_history_start(self->device, &(shale_history_desc){.hashes = true}, &error),
               &error);
    self->request.names_each_pass = true;
    with_scene(self->memory, self->device, &self->request, run_frames, self);
}

static void close_device(void *context) {
    shale_device_destroy(((scene_recording *)context)->device);
}

// The record names no command, which would tie it to the folder where the tests were run.
file_contents record_of_test(arena *memory, const test_settings *settings, const test_case *test,
                             uint32_t frame, const char *image) {
    scene_recording self = {memory, request_of_test(settings, test), frame};
    text_format(memory, &self.text, "%s", record_head(memory, NULL, NULL));
    if (test_is_of_program(test->document)) {
        const char *passes = strchr(program_record(memory, settings, test, frame, image), '\n');
        text_format(memory, &self.text, "%s", passes ? passes + 1 : "");
    } else {
        shale_device_desc desc = settings->device;
        shale_error error;
        desc.debug = NULL;
        require_ok(memory, (place){0}, shale_device_create(&desc, &self.device, &error), &error);
        with_cleanup(memory, record_scene, close_device, &self);
    }
    return (file_contents){self.text.items, self.text.count};
}
