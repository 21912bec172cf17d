// shale init: a first scene for a shader.
#include "cli/command.h"

#include <stdio.h>
#include <unistd.h>

typedef struct init_settings {
    const char *output;
} init_settings;

static exit_status run_init(invocation *call) {
    arena *memory = call->memory;
    const char *path = ((const init_settings *)call->settings)->output;
    if (!path)
        path = arena_format(memory, "%s.yaml", path_stem(memory, call->operands.items[0]));
    if (!path_is_scene(path))
        fail_at(memory, (place){0}, "the name of a scene must end in .yaml");
    if (access(path, F_OK) == 0)
        fail_at(memory, (place){0}, "%s exists already; choose another name with -o", path);
    const char *text =
        scene_starter_text(memory, open_device(call), &call->scene, call->operands, path);
    output_write(memory, path, text, strlen(text));
    printf("Wrote %s. To see it: shale view %s\n", path, shell_quote(memory, path));
    return EXIT_OK;
}

const command init_command = {
    .name = "init",
    .operands = "SHADER... [MODEL]",
    .summary = "Write a scene that runs a shader, with a line for everything that it reads",
    .details =
        "The vertex, pixel and compute entry points are found, unless SHADER is FILE:ENTRY.\n",
    .example = "shale init water.hlsl -I engine/shaders -D QUALITY=2",
    .least_operands = 1,
    .most_operands = 4,
    .options =
        (const option[]){
            {"-o", "FILE", OPTION_TEXT, offsetof(init_settings, output),
             "The scene; default: the shader's name, in this folder"},
            {0},
        },
    .settings_size = sizeof(init_settings),
    .shares = COMPILER_OPTIONS,
    .run = run_init,
};
