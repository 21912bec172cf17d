// shale trace: what ran for one pixel, vertex or compute invocation.
#include "cli/follow.h"
#include "cli/run.h"
#include "harness/amber/amber.h"
#include "harness/offload/offload.h"
#include "harness/test/program.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

typedef struct trace_settings {
    double time; // NaN unless given
    inquiry *asked;
    bool needs_run;
} trace_settings;

static void print_answer(invocation *call, shale_value saved) {
    trace_settings *settings = call->settings;
    evidence seen = {shale_history_query(call->opened), .picture = saved};
    seen.traces = shale_debug_traces(call->opened, &seen.trace_count);
    seen.findings = shale_debug_findings(call->opened, &seen.finding_count);
    write_record(call);
    answer made = inquiry_answer(settings->asked, call->debugging, seen);
    fputs(made.text.items, stdout);
    fflush(stdout);
    settings->needs_run = made.needs_run;
}

// Has a count of 0 if the scene cannot save the target, as when it has several samples.
static shale_value saved_pixel(scene *loaded, const invocation *call, const inquiry *asked) {
    const shale_history *past = shale_history_query(call->opened);
    if (!past || !past->pixel.resource ||
        names_find(NAMES_IN(scene_describe(loaded)->images), asked->target) < 0)
        return (shale_value){0};
    picture image =
        scene_read_image(loaded, call->memory,
                         (scene_image_part){.name = asked->target, asked->level, asked->layer});
    const uint32_t *at = asked->focus_id;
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
    inquiry *asked = settings->asked;
    scene_moment moment = isnan(settings->time) ? scene_moment_of(loaded, asked->frame)
                                                : scene_moment_at(loaded, settings->time);
    // Only the scene knows which frame a time is in, and the device had to be told before that.
    settings->needs_run = moment.frame != asked->frame;
    asked->frame = moment.frame;
    if (settings->needs_run)
        return;
    scene_advance(loaded, &moment);
    print_answer(call, saved_pixel(loaded, call, asked));
}

static void trace_once(invocation *call) {
    inquiry *asked = ((trace_settings *)call->settings)->asked;
    arena *memory = call->memory;
    const char *input = call->operands.items[0];
    bool is_offload = call->operands.count > 1 && path_is_scene(input);
    bool is_amber = path_has_extension(input, ".amber");
    if (!asked->target && !is_offload && !is_amber)
        asked->target = "output";
    call->history = inquiry_set_up(asked, &call->debugging->desc);
    if (is_offload) {
        offload_run(memory, offload_read(memory, input), open_device(call),
                    call->operands.items + 1, call->operands.count - 1);
    } else if (call->operands.count > COUNT_OF(call->scene.inputs)) {
        fail_at(memory, (place){0}, "unexpected argument '%s'; see shale trace --help",
                LAST(call->operands));
    } else if (is_amber) {
        amber_run(memory, open_device(call), input);
    } else {
        use_scene(call, trace_scene);
        return;
    }
    print_answer(call, (shale_value){0});
}

// As `shale test` runs it, in the file's folder.
static exit_status trace_program(invocation *call, const tree *document, inquiry *asked) {
    arena *memory = call->memory;
    program_check_keys(memory, document);
    const tree *words = tree_find(document, "program");
    if (call->record && call->record[0] != '/')
        call->record = path_seen_from(memory, call->operands.items[0], call->record);
    if (chdir(path_beside(memory, call->operands.items[0], ".")) != 0)
        fail_at(memory, words->where, "cannot go to this file's folder: %s", strerror(errno));
    if (asked->has_own_target)
        asked->before = arena_format(memory, "%s --target %s", asked->before,
                                     shell_quote(memory, call->tracing.target));
    call->operands.count = 0;
    for (uint32_t i = 0; i < words->count; i++)
        PUSH(memory, call->operands, tree_text(memory, &words->items[i]));
    run_settings settings = {call->device, tree_bool_or(memory, document, "gl", false)};
    settings.device.debug = NULL;
    return run_on_driver(call, &settings, asked);
}

static exit_status run_trace(invocation *call) {
    trace_settings *settings = call->settings;
    arena *memory = call->memory;
    inquiry *asked = settings->asked = inquiry_of(call, trace_command_of(call), "");
    if (!asked->focus)
        fail_at(memory, (place){0},
                "trace needs --pixel X,Y, --vertex N, --invocation X,Y,Z or --primitive N");
    if (asked->frame && !isnan(settings->time))
        fail_at(memory, (place){0}, "give only one of --time and --frame");
    const char *input = call->operands.items[0];
    const tree *document =
        call->operands.count == 1 && path_is_scene(input) ? tree_load(memory, input, 0) : NULL;
    if (test_is_of_program(document))
        return trace_program(call, document, asked);
    do {
        trace_once(call);
        // The checks of --why have been told already.
        if (settings->needs_run || asked->why) {
            shale_device_destroy(call->opened);
            call->opened = NULL;
        }
    } while (settings->needs_run);
    return EXIT_OK;
}

#define AT(field) offsetof(trace_settings, field)
const command trace_command = {
    .name = "trace",
    .operands = "INPUT...",
    .summary = "Show the lines that ran for one pixel, with their values",
    .details =
        "INPUT is whatever render, test or offload takes. Say what to trace with --pixel,\n"
        "--vertex, --invocation or --primitive. All that ran there is listed, and the one that\n"
        "wrote the pixel is shown line by line, with what it read, unless you choose another.\n",
    .example = "shale trace scene.yaml --pixel 320,180",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const option[]){
            {"--time", "T", OPTION_NUMBER, AT(time), "The time in seconds; it decides the frame",
             INT32_MIN},
            {0},
        },
    .defaults = &(const trace_settings){.time = NAN},
    .settings_size = sizeof(trace_settings),
    .shares = ALL_SHARED_OPTIONS | TRACE_OPTIONS | RECORD_OPTIONS,
    .run = run_trace,
};
