// Fails each allocation of a whole job in turn. Every failure must come back as SHALE_NO_MEMORY
// or be survived, and under AddressSanitizer nothing may leak.
#include "expect.h"

#include <stdatomic.h>

// The allocation that brings this to zero fails.
static atomic_long countdown;

static bool is_due(void) {
    return countdown > 0 && atomic_fetch_sub(&countdown, 1) == 1;
}

#define WRAP(name, parameters, arguments)                 \
    void *__real_##name parameters;                       \
    void *__wrap_##name parameters {                      \
        return is_due() ? NULL : __real_##name arguments; \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

static const char source[] =
    "RWStructuredBuffer<float> level : register(u0);\n"
    "Texture2D<float> shade : register(t1); SamplerState smooth : register(s2);\n"
    "groupshared float half_level;\n"
    "[numthreads(2, 1, 1)] void cs(uint i : SV_GroupIndex) {\n"
    "  if (i) half_level = 0.125; GroupMemoryBarrierWithGroupSync(); level[0] = 2 * half_level; }\n"
    "float4 vs(uint id : SV_VertexID) : SV_Position {\n"
    "  return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1); }\n"
    "float ps() : SV_Target { return level[0] + shade.Sample(smooth, 0); }\n";

#define TRY(call)                       \
    do {                                \
        shale_status outcome_ = (call); \
        if (outcome_ != SHALE_OK)       \
            return outcome_;            \
    } while (0)

static shale_status build(shale_device *device, const char *profile, const char *entry,
                          shale_shader *shader, shale_error *error) {
    shale_compile_desc desc = {"job.hlsl", source, 0, (const char *[]){"-T", profile, "-E", entry},
                               4};
    shale_compilation *code;
    shale_status status = shale_compile(&desc, &code, error);
    if (status == SHALE_OK)
        status = shale_module_create(
            device, &(shale_module_desc){entry, code->words, code->word_count * sizeof(uint32_t)},
            &shader->module, error);
    shale_compilation_destroy(code);
    return status;
}

static shale_status run_job(shale_device **opened, float *pixel, shale_error *error) {
    TRY(shale_device_create(&(shale_device_desc){.threads = 2}, opened, error));
    shale_device *device = *opened;
    shale_pipeline_desc compute = {0}, graphics = {0};
    TRY(build(device, "cs_6_0", "cs", &compute.shaders[SHALE_STAGE_COMPUTE], error));
    TRY(build(device, "vs_6_0", "vs", &graphics.shaders[SHALE_STAGE_VERTEX], error));
    TRY(build(device, "ps_6_0", "ps", &graphics.shaders[SHALE_STAGE_FRAGMENT], error));

    shale_binding bindings[] = {{0, 0}, {0, 1}, {0, 2}};
    shale_dispatch_desc dispatch = {.arguments = {bindings, COUNT_OF(bindings)}, {1, 1, 1}};
    shale_draw_desc draw = {.arguments = dispatch.arguments, .count = 3};
    shale_image_desc image = {.format = SHALE_FORMAT_R32F, .size = {100, 100}};
    shale_region target = {.size = {1, 1}}, shade = {0};
    shale_commands *list;
    TRY(shale_pipeline_create(device, &compute, &dispatch.pipeline, error));
    TRY(shale_pipeline_create(device, &graphics, &draw.pipeline, error));
    TRY(shale_buffer_create(device, &(shale_buffer_desc){.size = 4}, &bindings[0].buffer.buffer,
                            error));
    TRY(shale_image_create(device, &image, &target.image, error));
    TRY(shale_image_create(device, &image, &shade.image, error));
    TRY(shale_commands_create(device, &list, error));
    bindings[1].view.image = shade.image;

    shale_clear_image(list, &shade, &(shale_color){{0.5f}});
    shale_dispatch(list, &dispatch);
    shale_begin_pass(list, &(shale_pass_desc){.colors[0].view = {target.image}});
    shale_draw(list, &draw);
    shale_end_pass(list);
    TRY(shale_commands_submit(list, error));
    return shale_image_read(&target, pixel, sizeof *pixel, error);
}

Test(out_of_memory, every_allocation_may_fail) {
    long failures = 0;
    for (long doomed = 1, left = 0; left == 0; doomed++) {
        shale_device *device = NULL;
        shale_error error;
        float pixel = 0;
        countdown = doomed;
        shale_status status = run_job(&device, &pixel, &error);
        left = atomic_exchange(&countdown, 0);
        shale_device_destroy(device);
        if (status == SHALE_OK)
            cr_assert_eq(pixel, 0.75f, "allocation %ld failed and spoilt the picture", doomed);
        else
            cr_assert(status == SHALE_NO_MEMORY && !left, "allocation %ld: %s", doomed,
                      error.message);
        failures += status != SHALE_OK;
    }
    cr_expect_gt(failures, 20);
}
