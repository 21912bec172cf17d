// Runs an HLSL compute shader over arrays in this program's memory. Two samples share it.
#pragma once

#include <shale/shale.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct array {
    void *items;
    size_t bytes;
} array;

// The shader's `input` and `output` are at bindings 0 and 1.
static shale_status dispatch(shale_device *device, const shale_compilation *spirv, array input,
                             array output, uint32_t groups, shale_error *error) {
    shale_module_desc module = {.code = spirv->words, .size = spirv->word_count * sizeof(uint32_t)};
    shale_pipeline_desc pipeline = {0};
    shale_binding bindings[] = {{.binding = 0}, {.binding = 1}};
    shale_dispatch_desc work = {.arguments = {.bindings = bindings, .binding_count = 2},
                                .groups = {groups, 1, 1}};
    shale_buffer_desc from = {.label = "input", .size = input.bytes, .memory = input.items};
    shale_buffer_desc to = {.label = "output", .size = output.bytes, .memory = output.items};
    shale_commands *commands;

    shale_status status =
        shale_module_create(device, &module, &pipeline.shaders[SHALE_STAGE_COMPUTE].module, error);
    if (status == SHALE_OK)
        status = shale_pipeline_create(device, &pipeline, &work.pipeline, error);
    if (status == SHALE_OK)
        status = shale_buffer_create(device, &from, &bindings[0].buffer.buffer, error);
    if (status == SHALE_OK)
        status = shale_buffer_create(device, &to, &bindings[1].buffer.buffer, error);
    if (status == SHALE_OK)
        status = shale_commands_create(device, &commands, error);
    if (status != SHALE_OK)
        return status;
    shale_dispatch(commands, &work);
    return shale_commands_submit(commands, error);
}

// Ends the program if anything fails.
static void run_hlsl(const char *hlsl, array input, array output, uint32_t groups) {
    const char *flags[] = {"-T", "cs_6_0"};
    shale_error error;
    shale_compilation *spirv;
    shale_device *device = NULL;
    shale_compile_desc source = {.source = hlsl, .arguments = flags, .argument_count = 2};
    shale_status status = shale_compile(&source, &spirv, &error);
    if (status == SHALE_OK)
        status = shale_device_create(NULL, &device, &error);
    if (status == SHALE_OK)
        status = dispatch(device, spirv, input, output, groups, &error);
    shale_device_destroy(device); // and with it, all its objects
    shale_compilation_destroy(spirv);
    if (status != SHALE_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}
