// Compiles and dispatches the shaders of these tests.
#include "cases/compute.h"

#include "base/isa.h"

#include <shale/compile.h>

void require(arena *memory, shale_status status, const shale_error *error) {
    if (status != SHALE_OK)
        fail(memory->on_failure, status, "%s", error->message);
}

spirv_words compile_hlsl(arena *memory, const char *source, const char *profile,
                         const char *entry) {
    return compile_hlsl_for(memory, source, profile, entry, "vulkan1.3");
}

spirv_words compile_hlsl_for(arena *memory, const char *source, const char *profile,
                             const char *entry, const char *environment) {
    const char *arguments[] = {"-T",
                               profile,
                               "-E",
                               entry,
                               "-enable-16bit-types",
                               arena_format(memory, "-fspv-target-env=%s", environment)};
    shale_compile_desc desc = {.path = "test.hlsl",
                               .source = source,
                               .arguments = arguments,
                               .argument_count = COUNT_OF(arguments)};
    shale_compilation *result;
    shale_error error;
    shale_status status = shale_compile(&desc, &result, &error);
    spirv_words code = {0};
    if (status == SHALE_OK) {
        code.count = code.capacity = result->word_count;
        code.items = arena_copy(memory, result->words, code.count * sizeof(uint32_t));
    }
    shale_compilation_destroy(result);
    require(memory, status, &error);
    return code;
}

static shale_status dispatch(shale_device *device, shale_pipeline *pipeline, uint32_t groups,
                             const host_buffer buffers[MAX_HOST_BUFFERS], shale_error *error) {
    shale_binding bindings[MAX_HOST_BUFFERS] = {0};
    shale_commands *commands = NULL;
    shale_status status = shale_commands_create(device, &commands, error);
    uint32_t count = 0;
    for (; status == SHALE_OK && count < MAX_HOST_BUFFERS && buffers[count].bytes; count++) {
        shale_buffer_desc desc = {.size = buffers[count].size, .memory = buffers[count].bytes};
        bindings[count].binding = count;
        status = shale_buffer_create(device, &desc, &bindings[count].buffer.buffer, error);
    }
    if (status == SHALE_OK) {
        shale_dispatch(commands,
                       &(shale_dispatch_desc){pipeline, {bindings, count}, {groups, 1, 1}});
        status = shale_commands_submit(commands, error);
    }
    shale_commands_destroy(commands);
    for (uint32_t i = 0; i < count; i++)
        shale_buffer_destroy(bindings[i].buffer.buffer);
    return status;
}

void run_compute(arena *memory, shale_device *device, spirv_words code, uint32_t groups,
                 const host_buffer buffers[MAX_HOST_BUFFERS]) {
    shale_error error;
    shale_module *module;
    shale_module_desc module_desc = {"test", code.items, code.count * sizeof(uint32_t)};
    require(memory, shale_module_create(device, &module_desc, &module, &error), &error);
    shale_pipeline *pipeline;
    shale_pipeline_desc desc = {.shaders[SHALE_STAGE_COMPUTE] = {module}};
    shale_status status = shale_pipeline_create(device, &desc, &pipeline, &error);
    if (status == SHALE_OK) {
        status = dispatch(device, pipeline, groups, buffers, &error);
        shale_pipeline_destroy(pipeline);
    }
    shale_module_destroy(module);
    require(memory, status, &error);
}

static void add_device(arena *memory, device_set *set, const char *name, shale_device_desc desc) {
    shale_error error;
    desc.threads = 1;
    desc.debug = &(shale_debug_desc){.verify = true};
    desc.poison = true;
    require(memory, shale_device_create(&desc, &set->devices[set->count], &error), &error);
    set->names[set->count++] = name;
}

device_set open_devices(arena *memory) {
    device_set set = {0};
    for (isa each = 0; each < ISA_COUNT; each++) {
        if (isa_available(each))
            add_device(memory, &set, isa_name(each), (shale_device_desc){.isa = isa_name(each)});
    }
    static const char *const interpreted[] = {NULL, "avx2, interpreted", "avx512, interpreted"};
    for (isa each = ISA_AVX2; each < ISA_COUNT && isa_available(each); each++)
        add_device(memory, &set, interpreted[each],
                   (shale_device_desc){.isa = isa_name(each), .no_native = true});
    set.optimised_count = set.count;
    add_device(memory, &set, "unoptimised", (shale_device_desc){.no_optimize = true});
    return set;
}

void close_devices(device_set *set) {
    while (set->count)
        shale_device_destroy(set->devices[--set->count]);
}
