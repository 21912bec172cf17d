// shale bench: how long a scene takes to set up, and to draw a frame.
#include "cli/command.h"
#include "harness/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_REPEATS = 10, MOST_REPEATS = 1000000 };

typedef struct bench_settings {
    uint32_t repeat;
    bool json;
    double started;
} bench_settings;

static double milliseconds_since(double start) {
    return 1e3 * (clock_seconds() - start);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_frames(scene *loaded, invocation *call) {
    const bench_settings *settings = call->settings;
    scene_moment first = scene_moment_of(loaded, 0);
    scene_run(loaded, &first);
    double setup = milliseconds_since(settings->started);

    uint32_t count = settings->repeat;
    double *frames = NEW_ARRAY(call->memory, double, count);
    for (uint32_t i = 0; i < count; i++) {
        double start = clock_seconds();
        scene_run(loaded, &first);
        frames[i] = milliseconds_since(start);
    }

    if (settings->json) {
        printf("{\"setup_ms\": %.3f, \"frame_ms\": [", setup);
        for (uint32_t i = 0; i < count; i++)
            printf("%s%.4f", i ? ", " : "", frames[i]);
        printf("]}\n");
        return;
    }
    printf("set-up and first frame: %.1f ms\n", setup);
    qsort(frames, count, sizeof *frames, by_value);
    if (count)
        printf("%u frames on %u threads: least %.2f ms, median %.2f ms, most %.2f ms\n", count,
               shale_device_query(call->opened)->threads, frames[0], frames[count / 2],
               frames[count - 1]);
}

static exit_status run_bench(invocation *call) {
    ((bench_settings *)call->settings)->started = clock_seconds();
    use_scene(call, time_frames);
    return EXIT_OK;
}

const command bench_command = {
    .name = "bench",
    .operands = "INPUT [SHADER]",
    .summary = "Time a scene's set-up and its frames",
    .details = "Frame 0 is run again and again, each time with every clear and pass in full.\n",
    .example = "shale bench scene.yaml --repeat 20",
    .least_operands = 1,
    .most_operands = 2,
    .options =
        (const option[]){
            {"--repeat", "N", OPTION_U32, offsetof(bench_settings, repeat),
             "Frames to time; default 10", 0, MOST_REPEATS},
            {"--json", NULL, OPTION_SWITCH, offsetof(bench_settings, json),
             "Print {\"setup_ms\": ..., \"frame_ms\": [...]}"},
            {0},
        },
    .defaults = &(const bench_settings){DEFAULT_REPEATS},
    .settings_size = sizeof(bench_settings),
    .shares = ALL_SHARED_OPTIONS,
    .writes_data = true,
    .run = run_bench,
};
