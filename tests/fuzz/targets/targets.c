// The table of targets, and the life of one case.
#include "fuzz/targets/targets.h"

#include "fuzz/bundle.h"

enum { MAX_LOOPS = 40, SMALL_ALLOCATION = 2 << 20 };

const fuzz_target fuzz_targets[FUZZ_TARGET_COUNT] = {
    {"amber", fuzz_amber, "input.amber", SYNTAX_TEXT, SMALL_ALLOCATION},
    {"compiler", fuzz_compiler, "input.hlsl", SYNTAX_TEXT, SIZE_MAX},
    {"dds", fuzz_texture, "input.dds", SYNTAX_BYTES, SMALL_ALLOCATION},
    {"exr", fuzz_exr, "input.exr", SYNTAX_BYTES, SMALL_ALLOCATION},
    {"gltf", fuzz_model, "input.gltf", SYNTAX_TEXT, SMALL_ALLOCATION},
    {"hdr", fuzz_texture, "input.hdr", SYNTAX_BYTES, SMALL_ALLOCATION},
    {"ktx", fuzz_texture, "input.ktx", SYNTAX_BYTES, SMALL_ALLOCATION},
    {"obj", fuzz_model, "input.obj", SYNTAX_TEXT, SIZE_MAX},
    {"offload", fuzz_offload, "input.yaml", SYNTAX_TEXT, SMALL_ALLOCATION},
    {"record", fuzz_record, "input.record", SYNTAX_TEXT, SIZE_MAX},
    {"scene", fuzz_scene, "input.yaml", SYNTAX_TEXT, SMALL_ALLOCATION},
    {"shadertoy", fuzz_shadertoy, "input.json", SYNTAX_TEXT, SMALL_ALLOCATION},
    {"spirv", fuzz_spirv, "input.spv", SYNTAX_SPIRV, SIZE_MAX},
    {"tga", fuzz_texture, "input.tga", SYNTAX_BYTES, SMALL_ALLOCATION},
};

const shale_device_desc fuzz_device = {.threads = 1, .max_loops = MAX_LOOPS};

void fuzz_use_new_device(fuzz_case *test, const shale_device_desc *desc) {
    REQUIRE(test, shale_device_create(desc, &test->device, &error));
    DESTROY_LATER(test, test->device, shale_device_destroy);
}

typedef struct trial {
    const fuzz_target *target;
    file_contents rest; // of the bundle; not ended by a zero byte
    fuzz_case test;
} trial;

// Copies `size` bytes, and passes over `skipped` more if they are there.
static file_contents take(trial *run, size_t size, size_t skipped) {
    file_contents taken = {arena_text(run->test.memory, run->rest.bytes, size), size};
    size = MIN(size + skipped, run->rest.size);
    run->rest = (file_contents){run->rest.bytes + size, run->rest.size - size};
    return taken;
}

static file_contents take_file(trial *run) {
    size_t size = run->rest.size;
    if (run->target->syntax == SYNTAX_TEXT)
        size = bundle_first_size(run->rest.bytes, size);
    return take(run, size, strlen(BUNDLE_SEPARATOR));
}

static void run_case(void *context) {
    trial *run = context;
    fuzz_case *test = &run->test;
    test->input = (fuzz_file){run->target->input_path, take_file(run)};
    for (const char *line_end; (line_end = memchr(run->rest.bytes, '\n', run->rest.size));) {
        const char *path = take(run, (size_t)(line_end - run->rest.bytes), 1).bytes;
        PUSH(test->memory, test->others, {path, take_file(run)});
    }
    // Under ASan, making a device takes far longer than most cases do.
    static shale_device *shared_device;
    if (!shared_device)
        REQUIRE(test, shale_device_create(&fuzz_device, &shared_device, &error));
    test->device = shared_device;
    sandbox_enter(run->target, test);
    run->target->run(test);
}

shale_status fuzz_run(const fuzz_target *target, const void *bytes, size_t size,
                      shale_error *error) {
    arena memory = {0};
    trial run = {target, {(char *)bytes, size}, {&memory}};
    shale_status status = attempt_in(&memory, error, run_case, &run);
    sandbox_leave();
    for (size_t i = run.test.objects.count; i-- > 0;)
        run.test.objects.items[i].destroy(run.test.objects.items[i].made);
    arena_free(&memory);
    return status;
}
