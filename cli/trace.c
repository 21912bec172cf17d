// shale trace: what ran for one pixel, vertex or compute invocation.
#include "cli/command.h"
#include "harness/amber/amber.h"
#include "harness/offload/offload.h"

#include <math.h>

typedef struct trace_settings {
    trace_choice choice;
    const char *target;
    double time; // NaN unless given
    uint32_t frame;
    bool results;
} trace_settings;

static void print_trace(invocation *call, shale_value result) {
    const trace_settings *settings = call->settings;
    fputs(trace_describe(call->debugging, call->opened, &settings->choice, &result), stdout);
}

// A pass may be larger than the picture, so a pixel outside it is a mistake only if nothing ran.
static shale_value pixel_in_focus(scene *loaded, const invocation *call) {
    const trace_settings *settings = call->settings;
    const uint32_t *at = call->debugging->desc.focus_id;
    const char *name = settings->target ? settings->target : "output";
    if (names_find(NAMES_IN(scene_describe(loaded)->images), name) < 0)
        return (shale_value){0}; // it has several samples
    picture image = scene_read_image(loaded, call->memory, (scene_image_part){.name = name});
    if (at[0] >= image.width || at[1] >= image.height) {
        size_t count;
        shale_debug_traces(call->opened, &count);
        if (count == 0)
            fail_at(call->memory, (place){0}, "pixel %u,%u is outside the picture, which is %ux%u",
                    at[0], at[1], image.width, image.height);
        return (shale_value){0};
    }
    size_t size = picture_pixel_size(&image) / PICTURE_CHANNELS;
    const char *samples = (const char *)image.samples +
                          ((size_t)at[1] * image.width + at[0]) * picture_pixel_size(&image);
    shale_value pixel = {image.type == SAMPLE_F32   ? SHALE_SCALAR_FLOAT
                         : image.type == SAMPLE_I32 ? SHALE_SCALAR_INT
                                                    : SHALE_SCALAR_UINT,
                         8 * (uint32_t)size, PICTURE_CHANNELS};
    for (size_t c = 0; c < PICTURE_CHANNELS; c++)
        memcpy(&pixel.components[c], samples + c * size, size);
    return pixel;
}

static void trace_scene(scene *loaded, invocation *call) {
    trace_settings *settings = call->settings;
    if (settings->target) {
        settings->choice.among = scene_passes_drawing(loaded, call->memory, settings->target);
        if (!settings->choice.among.count)
            fail_at(call->memory, (place){0}, "no pass draws to an image '%s'", settings->target);
    }
    scene_moment moment = isnan(settings->time) ? scene_moment_of(loaded, settings->frame)
                                                : scene_moment_at(loaded, settings->time);
    scene_advance(loaded, &moment);
    print_trace(call, call->debugging->desc.focus == SHALE_FOCUS_PIXEL
                          ? pixel_in_focus(loaded, call)
                          : (shale_value){0});
}

static exit_status run_trace(invocation *call) {
    const trace_settings *settings = call->settings;
    arena *memory = call->memory;
    shale_debug_desc *desc = &call->debugging->desc;
    const char *input = call->operands.items[0];
    if (!desc->focus)
        fail_at(memory, (place){0}, "trace needs --pixel X,Y, --vertex N or --invocation X,Y,Z");
    if (settings->frame && !isnan(settings->time))
        fail_at(memory, (place){0}, "give only one of --time and --frame");
    desc->trace = true;
    desc->trace_results = settings->results;
    desc->print = NULL;
    bool is_offload = call->operands.count > 1 && path_is_scene(input);
    if (settings->target && (is_offload || path_has_extension(input, ".amber")))
        fail_at(memory, (place){0}, "--target is only for scenes");
    if (is_offload) {
        offload_run(memory, offload_read(memory, input), open_device(call),
                    call->operands.items + 1, call->operands.count - 1);
    } else if (call->operands.count > COUNT_OF(call->scene.inputs)) {
        fail_at(memory, (place){0}, "unexpected argument '%s'; see shale trace --help",
                LAST(call->operands));
    } else if (path_has_extension(input, ".amber")) {
        amber_run(memory, open_device(call), input);
    } else {
        use_scene(call, trace_scene);
        return EXIT_OK;
    }
    print_trace(call, (shale_value){0});
    return EXIT_OK;
}

#define AT(field) offsetof(trace_settings, field)
const command trace_command = {
    .name = "trace",
    .operands = "INPUT...",
    .summary = "Show the lines that ran for one pixel, with their values",
    .details =
        "INPUT is whatever render, test or offload takes. Say what to trace with --pixel,\n"
        "--vertex or --invocation. All that ran there is listed, and the last that reached its\n"
        "target is shown line by line unless you choose another.\n",
    .example = "shale trace scene.yaml --pixel 320,180",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const option[]){
            {"--target", "IMAGE", OPTION_TEXT, AT(target),
             "Choose from the passes that draw to this image"},
            {"--pass", "NAME", OPTION_TEXT, AT(choice.pass), "Choose from this pass"},
            {"--draw", "N", OPTION_U32, AT(choice.command),
             "Choose from this draw or dispatch of the frame, counted from 0", 0, INT32_MAX},
            {"--primitive", "N", OPTION_U32, AT(choice.primitive), "Choose this primitive", 0,
             INT32_MAX},
            {"--instance", "N", OPTION_U32, AT(choice.primitive),
             "Choose this instance of the vertex", 0, INT32_MAX},
            {"--task", "N", OPTION_U32, AT(choice.primitive),
             "Choose the mesh invocation that this task workgroup launched", 0, INT32_MAX},
            {"--fragment", "N", OPTION_U32, AT(choice.fragment), "Choose by the number in the list",
             1, INT32_MAX},
            {"--all", NULL, OPTION_SWITCH, AT(choice.all),
             "Show the lines of all, not only of the last"},
            {"--results", NULL, OPTION_SWITCH, AT(results),
             "Also show the result of every SPIR-V instruction"},
            {"--hex", NULL, OPTION_SWITCH, AT(choice.hexadecimal),
             "Also show the bits of each value"},
            {"--json", NULL, OPTION_SWITCH, AT(choice.json), "Write JSON"},
            {"--time", "T", OPTION_NUMBER, AT(time), "The time in seconds; it decides the frame",
             INT32_MIN},
            {"--frame", "N", OPTION_U32, AT(frame), "The frame, counted from 0", 0, INT32_MAX},
            {0},
        },
    .defaults = &(const trace_settings){{TRACE_ANY, TRACE_ANY, TRACE_ANY}, .time = NAN},
    .settings_size = sizeof(trace_settings),
    .shares = ALL_SHARED_OPTIONS,
    .run = run_trace,
};
