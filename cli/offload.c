// shale offload: stands in for the offloader of LLVM's offload-test-suite.
#include "harness/offload/offload.h"
#include "cli/command.h"

#include <stdio.h>

typedef struct offload_settings {
    const char *output, *picture_buffer;
    bool quiet;
    bool ignored_switch;
    const char *ignored_text;
} offload_settings;

static exit_status run_offload(invocation *call) {
    const offload_settings *settings = call->settings;
    arena *memory = call->memory;
    offload_test *test = offload_read(memory, call->operands.items[0]);
    offload_run(memory, test, open_device(call), call->operands.items + 1,
                call->operands.count - 1);

    text_buffer text = {0};
    if (!offload_check(memory, test, &text)) {
        fputs(text.items, stderr);
        return EXIT_MISMATCH;
    }
    if (settings->picture_buffer) {
        file_contents png = offload_png(memory, test, settings->picture_buffer);
        output_write_or_print(memory, settings->output, png.bytes, png.size);
    } else if (!settings->quiet) {
        offload_print(memory, test, &text);
        output_write_or_print(memory, settings->output, text.items, text.count);
    }
    return EXIT_OK;
}

#define AT(field) offsetof(offload_settings, field)

const command offload_command = {
    .name = "offload",
    .operands = "PIPELINE.yaml SHADER.spv...",
    .summary = "Run a test of LLVM's offload-test-suite, as its offloader does",
    .details = "Give one module for each entry of Shaders, in order. The offloader's flags -api,\n"
               "-adapter-regex, -debug-layer and -validation-layer are accepted and ignored.\n",
    .example = "shale offload pipeline.yaml vertex.spv pixel.spv -r Output -o output.png",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const option[]){
            {"-o", "FILE", OPTION_TEXT, AT(output), "Write there, not to standard output"},
            {"-r", "NAME", OPTION_TEXT, AT(picture_buffer),
             "Write that buffer as a PNG, in place of the YAML"},
            {"-quiet", NULL, OPTION_SWITCH, AT(quiet), "Write no YAML"},
            {"-api", "API", OPTION_TEXT, AT(ignored_text)},
            {"-adapter-regex", "PATTERN", OPTION_TEXT, AT(ignored_text)},
            {"-debug-layer", NULL, OPTION_SWITCH, AT(ignored_switch)},
            {"-validation-layer", NULL, OPTION_SWITCH, AT(ignored_switch)},
            {0},
        },
    .defaults = &(const offload_settings){.output = "-"},
    .settings_size = sizeof(offload_settings),
    .shares = RUNNING_OPTIONS,
    .writes_data = true,
    .run = run_offload,
};
