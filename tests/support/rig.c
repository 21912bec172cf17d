// A device with an arena and a command list, and API calls that need no checking by their caller.
#include "support/support.h"

#include "base/array.h"
#include "harness/khronos.h"
#include "harness/process.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

typedef ARRAY(const char *) argument_list;

rig *rig_open(const shale_device_desc *desc) {
    rig *bench = calloc(1, sizeof *bench);
    cr_assert_not_null(bench);
    bench->memory.on_failure = &bench->on_failure;
    shale_device_desc verifying = desc ? *desc : (shale_device_desc){0};
    shale_debug_desc debug = verifying.debug ? *verifying.debug : (shale_debug_desc){0};
    debug.verify = true;
    verifying.debug = &debug;
    rig_require(bench, shale_device_create(&verifying, &bench->device, &bench->error));
    rig_require(bench, shale_commands_create(bench->device, &bench->commands, &bench->error));
    return bench;
}

const char *rig_file(rig *bench, const char *name, const char *text) {
    if (!bench->folder)
        bench->folder = mkdtemp(arena_format(&bench->memory, P_tmpdir "/shale-test-XXXXXX"));
    cr_assert_not_null(bench->folder);
    const char *path = arena_format(&bench->memory, "%s/%s", bench->folder, name);
    cr_assert_eq(file_write(path, text, strlen(text)), 0);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void rig_close(rig *bench) {
    if (bench->folder)
        nftw(bench->folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    shale_device_destroy(bench->device);
    arena_free(&bench->memory);
    free(bench);
}

void rig_require(rig *bench, shale_status status) {
    if (status == SHALE_OK)
        return;
    if (bench->is_trying)
        fail(&bench->on_failure, status, "%s", bench->error.message);
    cr_assert_fail("%s", bench->error.message);
}

typedef struct shader_build {
    arena *memory;
    shale_stage stage;
    shader_text text;
    file_contents module;
} shader_build;

static file_contents compile_hlsl(const shader_build *build) {
    static const char *const profiles[SHALE_STAGE_END] = {"vs_6_8", "hs_6_8", "ds_6_8", "gs_6_8",
                                                          "ps_6_8", "cs_6_8", "as_6_8", "ms_6_8"};
    arena *memory = build->memory;
    const shader_text *text = &build->text;
    char *line =
        arena_format(memory, "-T %s -E %s -fspv-target-env=vulkan1.3 %s", profiles[build->stage],
                     text->entry ? text->entry : "main", text->flags ? text->flags : "");
    argument_list words = {0};
    for (char *word; (word = strtok_r(line, " ", &line));)
        PUSH(memory, words, word);

    shale_compile_desc desc = {"test.hlsl", text->hlsl, 0, words.items, words.count};
    shale_compilation *result;
    shale_error error;
    shale_status status = shale_compile(&desc, &result, &error);
    size_t size = status == SHALE_OK ? result->word_count * sizeof *result->words : 0;
    file_contents module = {size ? arena_copy(memory, result->words, size) : NULL, size};
    shale_compilation_destroy(result);
    require_ok(memory, (place){0}, status, &error);
    return module;
}

static void validate(const shader_build *build) {
    const char *arguments[] = {
        "spirv-val", "--target-env", "vulkan1.3", "--scalar-block-layout", "-", NULL};
    process_request request = {arguments, "spirv-tools", build->module.bytes, build->module.size};
    process_result result = process_run(build->memory, (place){0}, &request);
    cr_assert(result.succeeded, "spirv-val refused the module: %s", result.errors.bytes);
}

static void build_shader(void *context) {
    shader_build *build = context;
    const shader_text *text = &build->text;
    const char *source = text->glsl ? text->glsl : text->assembly;
    uint32_t minor = (uint32_t)((text->target ? text->target : "1.3")[2] - '0');
    file_contents file = {(char *)source, source ? strlen(source) : 0};
    if (text->hlsl)
        build->module = compile_hlsl(build);
    else if (text->glsl)
        build->module = khronos_compile_glsl(build->memory, (place){0}, file, build->stage, minor);
    else
        build->module = khronos_assemble(build->memory, (place){0}, file, minor);
    if (!text->skip_validation)
        validate(build);
}

file_contents rig_spirv(rig *bench, shale_stage stage, shader_text text) {
    shader_build build = {&bench->memory, stage, text};
    failure on_failure;
    bench->memory.on_failure = &on_failure;
    shale_status status = attempt(&on_failure, &bench->error, build_shader, &build);
    bench->memory.on_failure = &bench->on_failure;
    rig_require(bench, status);
    return build.module;
}

shale_shader rig_shader(rig *bench, shale_stage stage, shader_text text) {
    if (!text.hlsl && !text.glsl && !text.assembly)
        return (shale_shader){0};
    file_contents code = rig_spirv(bench, stage, text);
    shale_shader shader = {NULL, text.entry, text.constants, text.constant_count};
    shale_module_desc desc = {"test.spv", code.bytes, code.size};
    rig_require(bench, shale_module_create(bench->device, &desc, &shader.module, &bench->error));
    return shader;
}

shale_pipeline *rig_pipeline(rig *bench, const shale_pipeline_desc *desc) {
    shale_pipeline *pipeline;
    rig_require(bench, shale_pipeline_create(bench->device, desc, &pipeline, &bench->error));
    return pipeline;
}

shale_pipeline *rig_compute_pipeline(rig *bench, shader_text text) {
    shale_shader shader = rig_shader(bench, SHALE_STAGE_COMPUTE, text);
    return rig_pipeline(bench, &(shale_pipeline_desc){.shaders[SHALE_STAGE_COMPUTE] = shader});
}

shader_text covering_triangle(void) {
    return (shader_text){.hlsl = "float4 main(uint id : SV_VertexID) : SV_Position {"
                                 "    return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);"
                                 "}",
                         .skip_validation = true};
}

shale_buffer *rig_buffer(rig *bench, const void *data, size_t size) {
    shale_buffer *buffer;
    shale_buffer_desc desc = {.size = size, .data = data};
    rig_require(bench, shale_buffer_create(bench->device, &desc, &buffer, &bench->error));
    return buffer;
}

shale_image *rig_image(rig *bench, const shale_image_desc *desc, const void *texels) {
    shale_region all = {0};
    rig_require(bench, shale_image_create(bench->device, desc, &all.image, &bench->error));
    if (texels)
        rig_require(bench,
                    shale_image_write(&all, texels, shale_region_bytes(&all), &bench->error));
    return all.image;
}

shale_structure *rig_structure(rig *bench, const shale_structure_desc *desc) {
    shale_structure *made;
    rig_require(bench, shale_structure_create(bench->device, desc, &made, &bench->error));
    return made;
}

void rig_submit(rig *bench) {
    rig_require(bench, shale_commands_submit(bench->commands, &bench->error));
    shale_commands_reset(bench->commands);
}

void *rig_read_buffer(rig *bench, shale_buffer *buffer) {
    size_t size = shale_buffer_size(buffer);
    void *bytes = arena_allocate(&bench->memory, 1, size);
    rig_require(bench, shale_buffer_read(buffer, 0, bytes, size, &bench->error));
    return bytes;
}

void *rig_read_region(rig *bench, const shale_region *region) {
    size_t size = shale_region_bytes(region);
    void *texels = arena_allocate(&bench->memory, 1, size);
    rig_require(bench, shale_image_read(region, texels, size, &bench->error));
    return texels;
}

void *rig_read_image(rig *bench, shale_image *picture) {
    return rig_read_region(bench, &(shale_region){picture});
}
