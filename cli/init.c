// shale init: a first scene for a shader.
#include "cli/command.h"

#include <stdio.h>
#include <unistd.h>

typedef struct init_settings {
    const char *output;
    scene_request request;
} init_settings;

typedef struct init_job {
    const invocation *call;
    scene *empty;
    const char *path;
} init_job;

static void write_scene(void *context) {
    const init_job *job = context;
    const invocation *call = job->call;
    const init_settings *settings = call->settings;
    const char *text =
        scene_starter_text(job->empty, &settings->request, call->operands, job->path);
    output_write(call->memory, job->path, text, strlen(text));
}

static void destroy_scene(void *context) {
    scene_destroy(((init_job *)context)->empty);
}

static exit_status run_init(invocation *call) {
    arena *memory = call->memory;
    const char *path = ((const init_settings *)call->settings)->output;
    if (!path) {
        const char *name = path_file_name(call->operands.items[0]);
        path = arena_format(memory, "%.*s.yaml", (int)strcspn(name, ".:"), name);
    }
    if (scene_is_implied(&(scene_request){{path}}))
        fail_at(memory, (place){0}, "the name of a scene must end in .yaml");
    if (access(path, F_OK) == 0)
        fail_at(memory, (place){0}, "%s exists already; choose another name with -o", path);
    with_cleanup(memory, write_scene, destroy_scene,
                 &(init_job){call, scene_create(memory, open_device(call)), path});
    printf("Wrote %s. To see it: shale view %s\n", path, shell_quote(memory, path));
    return EXIT_OK;
}

#define AT(field) offsetof(init_settings, field)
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
            {"-o", "FILE", OPTION_TEXT, AT(output),
             "The scene; default: the shader's name, in this folder"},
            {"-D", "NAME[=VALUE]", OPTION_WORDS, AT(request.defines), "Define a macro"},
            {"-I", "DIR", OPTION_WORDS, AT(request.include), "Also look for included files in DIR"},
            {0},
        },
    .settings_size = sizeof(init_settings),
    .run = run_init,
};
