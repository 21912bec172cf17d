// shale render: frames of a scene, as files.
#include "cli/follow.h"
#include "cli/frames.h"
#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct render_settings {
    const char *output;
    word_list saved;
    double time; // NaN unless given
    uint32_t frame;
    number_pair frames;
} render_settings;

typedef struct frame_files {
    const invocation *call;
    scene *loaded;
    uint32_t frame;
    arena scratch;
} frame_files;

typedef struct finished_file {
    const char *path;
    file_contents contents;
} finished_file;

// Moves `text` past a colon and the number after it.
static uint32_t read_index(char **text) {
    unsigned long index = strtoul(*text + 1, text, 10);
    return (uint32_t)MIN(index, UINT32_MAX);
}

// Reads NAME[:MIP[:LAYER]]=FILE, and returns the file.
static const char *read_saved(arena *memory, const char *word, scene_image_part *part) {
    size_t length = strcspn(word, ":=");
    *part = (scene_image_part){.name = arena_text(memory, word, length)};
    char *rest = (char *)word + length;
    if (*rest == ':')
        part->level = read_index(&rest);
    if (*rest == ':')
        part->layer = read_index(&rest);
    if (*rest != '=' || !rest[1])
        fail_at(memory, (place){0}, "--save takes NAME=FILE or NAME:MIP:LAYER=FILE, not '%s'",
                word);
    return rest + 1;
}

// All are made before any is written, so that a mistake in one leaves every old file alone.
static void save_frame(void *context) {
    frame_files *files = context;
    arena *scratch = &files->scratch;
    scratch->on_failure = files->call->memory->on_failure;
    ARRAY(finished_file) finished = {0};
    FOR_EACH (word, ((const render_settings *)files->call->settings)->saved) {
        scene_image_part part;
        finished_file file = {
            numbered_path(scratch, read_saved(scratch, *word, &part), files->frame)};
        if (scene_has_buffer(files->loaded, part.name)) {
            file.contents = scene_read_buffer(files->loaded, scratch, part.named_at, part.name);
        } else {
            part.file = file.path;
            picture image = scene_read_image(files->loaded, scratch, part);
            file.contents = picture_encode(scratch, &image, file.path);
        }
        PUSH(scratch, finished, file);
    }
    FOR_EACH (file, finished)
        output_write_or_print(scratch, file->path, file->contents.bytes, file->contents.size);
}

static void free_frame(void *context) {
    arena_free(&((frame_files *)context)->scratch);
}

static void render_frames(scene *loaded, invocation *call) {
    render_settings *settings = call->settings;
    FOR_EACH (word, settings->saved) {
        scene_image_part part;
        const char *path = read_saved(call->memory, *word, &part);
        check_destination(call->memory, settings->frames, path,
                          !scene_has_buffer(loaded, part.name));
    }
    uint32_t first = settings->frames.first, last = settings->frames.second;
    if (!isnan(settings->time))
        first = last = scene_moment_at(loaded, settings->time).frame;

    progress shown = progress_start();
    for (uint32_t wanted = first, frame; wanted <= last; wanted += frame == wanted) {
        frame = scene_next_needed(loaded, wanted);
        progress_show(&shown, "frame", frame, last);
        scene_moment moment = frame == wanted && !isnan(settings->time)
                                  ? scene_moment_at(loaded, settings->time)
                                  : scene_moment_of(loaded, frame);
        scene_run(loaded, &moment);
        if (frame == wanted)
            with_cleanup(call->memory, save_frame, free_frame, &(frame_files){call, loaded, frame});
    }
    progress_clear(&shown);
}

static exit_status run_render(invocation *call) {
    render_settings *settings = call->settings;
    if (settings->output)
        PUSH(call->memory, settings->saved,
             arena_format(call->memory, "output=%s", settings->output));
    if (settings->saved.count == 0)
        fail_at(call->memory, (place){0}, "render needs a file to write, such as -o out.png");
    if (settings->frames.given + !isnan(settings->time) + (settings->frame > 0) > 1)
        fail_at(call->memory, (place){0}, "give only one of --time, --frame and --frames");
    check_frame_order(call->memory, settings->frames);
    if (!settings->frames.given)
        settings->frames = (number_pair){settings->frame, settings->frame};
    FOR_EACH (word, settings->saved)
        if (output_is_printed(read_saved(call->memory, *word, &(scene_image_part){0})))
            call->debugging->desc.user = stderr;
    use_scene(call, render_frames);
    write_record(call);
    return EXIT_OK;
}

#define AT(field) offsetof(render_settings, field)
const command render_command = {
    .name = "render",
    .operands = "INPUT [SHADER]",
    .summary = "Render a scene, a pixel shader or a model to a picture",
    .details =
        "INPUT is a scene (.yaml), a pixel shader (.hlsl, .glsl or .spv, with :ENTRY unless that\n"
        "is main), an export from Shadertoy (.json), or a model (.glb, .gltf or .obj), which a\n"
        "pixel SHADER may follow.\n",
    .example = "shale render glow.hlsl -o glow.png",
    .least_operands = 1,
    .most_operands = 2,
    .options =
        (const option[]){
            {"-o", "FILE", OPTION_TEXT, AT(output),
             "The picture: .png, .exr, or - for PNG on standard output"},
            {"--save", "NAME=FILE", OPTION_WORDS, AT(saved),
             "Also write an image (NAME:MIP:LAYER) or a buffer"},
            {"--time", "T", OPTION_NUMBER, AT(time), "The time in seconds; default 0", INT32_MIN},
            {"--frame", "N", OPTION_U32, AT(frame), "The frame, counted from 0", 0, INT32_MAX},
            {"--frames", "A:B", OPTION_PAIR, AT(frames),
             "Frames A to B, to a name such as out%04d.png", 0, INT32_MAX},
            {0},
        },
    .defaults = &(const render_settings){.time = NAN},
    .settings_size = sizeof(render_settings),
    .shares = ALL_SHARED_OPTIONS | RECORD_OPTIONS,
    .run = run_render,
};
