// Scenes: loaded with the bundle's shaders and models, and then either run as a test, or run for a
// frame and read back. Comments in a scene stand for the flags that change how it is read.
#include "fuzz/targets/targets.h"

#include "harness/test/test.h"

enum { SIDE = 8 };

static void render(scene *loaded, void *memory) {
    scene_moment moment = scene_moment_of(loaded, 0);
    scene_advance(loaded, &moment);
    scene_read_image(loaded, memory, (scene_image_part){.name = "output"});
}

static void run_as_test(fuzz_case *test, const scene_request *request) {
    debugger *debugging = debugger_create(test->memory, &(debug_flags){0}, NULL);
    test_settings settings = {fuzz_device, debugging, "", *request};
    settings.device.debug = &debugging->desc;
    test_case scene_test = {test->input.path, test->input.path, request->variant};
    test_run(test->memory, &settings, &scene_test);
    if (scene_test.outcome.result == VERDICT_ERROR)
        fail_at(test->memory, (place){0}, "%s", scene_test.outcome.message.items);
}

void fuzz_scene(fuzz_case *test) {
    const char *text = test->input.contents.bytes;
    scene_request request = {{test->input.path},
                             .size = {SIDE, SIDE},
                             .variant = strstr(text, "# --variant other") ? "other" : NULL,
                             .forgiving = strstr(text, "# view")};
    if (strstr(text, "expect"))
        run_as_test(test, &request);
    else
        with_scene(test->memory, test->device, &request, render, test->memory);
}
