// Reads a whole script, builds its shaders, and then carries out its commands in order.
#include "harness/amber/amber.h"

#include "harness/amber/script.h"

enum { MOST_FAILURES = 10 };

static bool has_given_up(const amber_script *script) {
    return script->failure_count >= MOST_FAILURES;
}

static void check(amber_script *script, const amber_command *command) {
    const char *fault = amber_expect(script, command);
    if (fault)
        text_format(script->memory, &script->failures, "%s%s: error: '%s' is not as expected: %s",
                    script->failure_count++ ? "\n" : "", place_text(script->memory, command->where),
                    command->buffer->name.text, fault);
}

static void run_commands(amber_script *script, size_t first, size_t end) {
    for (size_t i = first; i < end && !has_given_up(script); i++) {
        const amber_command *command = &script->commands.items[i];
        amber_pipeline *pipeline = command->pipeline;
        switch (command->verb) {
        case DISPATCH:
        case DRAW_RECTANGLE:
        case DRAW_GRID:
        case DRAW_ARRAY:
        case CLEAR: amber_submit(script, command); break;
        case SET_CLEAR_COLOR:
            for (size_t c = 0; c < COUNT_OF(command->numbers); c++)
                pipeline->clear_color.f32[c] = command->numbers[c] / UINT8_MAX;
            break;
        case SET_CLEAR_DEPTH: pipeline->clear_depth = command->numbers[0]; break;
        case SET_CLEAR_STENCIL: pipeline->clear_stencil = (uint8_t)command->numbers[0]; break;
        case COPY: amber_copy(script, command); break;
        case REPEAT:
            for (uint32_t turn = 0; turn < command->count && !has_given_up(script); turn++)
                run_commands(script, i + 1, i + 1 + command->body_length);
            i += command->body_length;
            break;
        default: check(script, command);
        }
    }
}

static void run_script(void *context) {
    amber_script *script = context;
    amber_parse(script);
    FOR_EACH (pipeline, script->pipeline_list) {
        for (shale_stage stage = 0; stage < SHALE_STAGE_COUNT; stage++) {
            amber_shader *shader = (*pipeline)->stages[stage].shader;
            if (shader && !shader->module)
                amber_build_shader(script, shader);
        }
    }
    amber_require(script, (place){script->lexer.where.path},
                  shale_commands_create(script->device, &script->list, &script->error));
    run_commands(script, 0, script->commands.count);
}

static void destroy_objects(void *context) {
    amber_script *script = context;
    shale_commands_destroy(script->list);
    shale_buffer_destroy(script->corners);
    FOR_EACH (pipeline, script->pipeline_list)
        for (int variant = 0; variant < VARIANT_COUNT; variant++)
            shale_pipeline_destroy((*pipeline)->variants[variant]);
    FOR_EACH (shader, script->shader_list)
        shale_module_destroy((*shader)->module);
    FOR_EACH (buffer, script->buffer_list) {
        shale_buffer_destroy((*buffer)->buffer);
        shale_image_destroy((*buffer)->image);
    }
}

const char *amber_run(arena *memory, shale_device *device, const char *path) {
    amber_script script = {memory, lexer_start(memory, (place){0}, path), device};
    with_cleanup(memory, run_script, destroy_objects, &script);
    return script.failures.items;
}
