// What the program around the library may have set up: its locale, and its handling of signals.
#include "expect.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Turkish has decimal commas, and its I is not the capital of i.
static void speak_turkish(void) {
    cr_assert_eq(setenv("LOCPATH", LOCALE_FOLDER, true), 0);
    cr_assert_not_null(setlocale(LC_ALL, "tr_TR"));
}

static void keep_line(void *line, const shale_invocation *printer, const char *text) {
    (void)printer;
    snprintf(line, sizeof(shale_value_text), "%s", text);
}

Test(host, the_locale_changes_nothing_and_is_kept, .init = speak_turkish) {
    shale_value_text line = {""};
    float result = 0;
    run_compute(
        &(compute_job){.shader.hlsl = "RWStructuredBuffer<float> result;\n"
                                      "[numthreads(1, 1, 1)] void main(uint i : SV_GROUPINDEX) {\n"
                                      "    result[i] = 1.5; printf(\"%.2f\", result[i]);\n"
                                      "}\n",
                       .buffers = {BUFFER_OF(result)},
                       .device.debug = &(shale_debug_desc){.print = keep_line, .user = line.text}});
    cr_expect_eq(result, 1.5f);
    cr_expect_str_eq(line.text, "1.50");

    line = shale_value_format(&(shale_value){SHALE_SCALAR_FLOAT, 32, 1, {float_bits(0.1f)}}, false);
    cr_expect_str_eq(line.text, "0.1");
    cr_expect_eq(shale_format_from_name("R32I"), SHALE_FORMAT_R32I);

    shale_error error;
    draw_job thin = {.state.raster.line_width = -0.5f, .size = {1, 1}};
    expect_refusal(try_draw(&thin, &error), &error, "-0.5");
    cr_expect_str_eq(localeconv()->decimal_point, ",");
}

// If a worker could take the signal, it would end the process.
Test(host, workers_take_none_of_its_signals) {
    rig *bench = rig_open(&(shale_device_desc){.threads = 3});
    sigset_t wanted, before;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &wanted, &before);
    cr_expect_not(sigismember(&before, SIGUSR2));
    kill(getpid(), SIGUSR2);
    rig_close(bench);
    cr_expect_eq(sigtimedwait(&wanted, NULL, &(struct timespec){0}), SIGUSR2);
}
