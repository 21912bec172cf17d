// shale run: starts another program, with an environment in which shale is its only driver.
#include "cli/run.h"

#include "cli/follow.h"
#include "cli/frames.h"
#include "cli/supervise.h"
#include "diagnostics/handover.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// A NULL value takes the variable away.
typedef struct variable {
    const char *name, *value;
} variable;

static const variable vulkan_variables[] = {
    {"VK_ADD_DRIVER_FILES", NULL},
    {"VK_LOADER_DRIVERS_DISABLE", NULL},
    {"VK_LOADER_DRIVERS_SELECT", NULL},
    {"NODEVICE_SELECT", "1"}, // Mesa's layer would ask the display which device it prefers
    {0},
};

static const variable zink_variables[] = {
    {"__GLX_VENDOR_LIBRARY_NAME", "mesa"},
    {"MESA_LOADER_DRIVER_OVERRIDE", "zink"},
    {"GALLIUM_DRIVER", "zink"},
    {"LIBGL_ALWAYS_SOFTWARE", "1"}, // or Zink turns down a CPU device
    {0},
};

static void set_variables(arena *memory, const variable *list) {
    for (; list->name; list++)
        set_variable(memory, list->name, list->value);
}

// The driver is beside this program in a build folder, and at a fixed distance once installed.
static const char *find_manifest(arena *memory) {
    char *link = realpath("/proc/self/exe", NULL);
    if (!link)
        fail_at(memory, (place){0}, "cannot find shale's own folder: %s", strerror(errno));
    const char *program = arena_text(memory, link, strlen(link));
    free(link);
    const char *manifest = path_beside(memory, program, "shale_icd.json");
    const char *library = path_beside(memory, program, "libvulkan_shale.so");
    if (access(manifest, F_OK) != 0) {
        manifest = path_beside(memory, program, MANIFEST_FROM_PROGRAM);
        library = path_beside(memory, program, DRIVER_FROM_PROGRAM);
    }
    const char *missing = access(manifest, R_OK) != 0  ? manifest
                          : access(library, R_OK) != 0 ? library
                                                       : NULL;
    if (missing)
        fail_at(memory, (place){0},
                "the Vulkan driver is missing: cannot read %s; build or install all of shale",
                missing);
    if (strchr(manifest, ':'))
        fail_at(memory, (place){0}, "Vulkan's loader cannot take a path with a colon in it: %s",
                manifest);
    return manifest;
}

// A program might go on in silence without a driver that refused its options.
static void check_options(arena *memory, shale_device_desc desc) {
    shale_device *device;
    shale_error error;
    desc.threads = 1;
    require_ok(memory, (place){0}, shale_device_create(&desc, &device, &error), &error);
    shale_device_destroy(device);
}

// What no flag sets is left as the environment has it.
static void set_options(arena *memory, const shale_device_desc *device) {
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {{"SHALE_THREADS", device->threads},
                   {"SHALE_WAVE_SIZE", device->wave_size},
                   {"SHALE_MAX_LOOPS", device->max_loops},
                   {"SHALE_NO_NATIVE", device->no_native}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value)
            set_variable(memory, numbers[i].name,
                         arena_format(memory, "%" PRIu64, numbers[i].value));
    if (device->isa)
        set_variable(memory, "SHALE_ISA", device->isa);
}

static const char *joined_rules(arena *memory, word_list rules) {
    text_buffer text = {0};
    FOR_EACH (rule, rules) {
        if (strstr(*rule, RULE_SEPARATOR))
            fail_at(memory, (place){0}, "'%s' may not hold a '" RULE_SEPARATOR "'", *rule);
        text_format(memory, &text, "%s%s", text.count ? RULE_SEPARATOR : "", *rule);
    }
    return text.items;
}

static void set_checks(invocation *call) {
    arena *memory = call->memory;
    const debug_flags *flags = &call->debug;
    const char *inherited = getenv("SHALE_CHECK");
    bool *checks = &call->debugging->desc.check;
    bool is_strict = debugger_is_strict(call->debugging) ||
                     (inherited && !flags->check && strcmp(inherited, STRICT_CHECKS) == 0);
    *checks |= is_strict || (inherited && strcmp(inherited, "1") == 0);
    const variable given[] = {{"SHALE_CHECK", is_strict ? STRICT_CHECKS
                                              : *checks ? "1"
                                                        : NULL},
                              {"SHALE_DUMP", flags->dump ? "1" : NULL},
                              {"SHALE_WARN", joined_rules(memory, flags->warned)},
                              {"SHALE_ALLOW", joined_rules(memory, flags->allowed)},
                              {"SHALE_PIXEL", flags->pixel},
                              {"SHALE_VERTEX", flags->vertex},
                              {"SHALE_INVOCATION", flags->invocation}};
    if (!*checks && flags->dump)
        fail_at(memory, (place){0}, "for a program, --dump needs --check");
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i].value)
            set_variable(memory, given[i].name, given[i].value);
}

static void check_frames(arena *memory, const run_settings *settings) {
    if (settings->frames.given != (settings->output != NULL))
        fail_at(memory, (place){0}, "--frames and -o go together: --frames 0:9 -o frame%%04d.png");
    if (!settings->output)
        return;
    if (output_is_printed(settings->output))
        fail_at(memory, (place){0}, "standard output is the program's, so -o needs a file");
    check_frame_order(memory, settings->frames);
    check_destination(memory, settings->frames, settings->output, true);
}

// With --check, a focus only chooses who prints.
static inquiry *needed_inquiry(invocation *call, const run_settings *settings, inquiry *asked) {
    if (call->debugging->desc.check)
        asked->focus = SHALE_FOCUS_NONE;
    if (asked->focus && settings->frames.given)
        fail_at(call->memory, (place){0}, "a trace is of one frame: give --frame, not --frames");
    if (!asked->focus && (asked->why || asked->frame))
        fail_at(call->memory, (place){0},
                "--why and --frame are for a trace, such as of --pixel X,Y, without --check");
    return asked->focus || asked->records || asked->target ? asked : NULL;
}

exit_status run_on_driver(invocation *call, const run_settings *settings, inquiry *asked) {
    arena *memory = call->memory;
    check_options(memory, settings->device);
    check_frames(memory, settings);
    set_checks(call);
    enum { LONGEST_COMMAND = 16384 }; // well within what the system allows a variable
    if (call->debugging->desc.check && strlen(asked->after) < LONGEST_COMMAND) {
        set_variable(memory, HANDOVER_BEFORE, asked->before);
        set_variable(memory, HANDOVER_AFTER, asked->after);
    }
    asked = needed_inquiry(call, settings, asked);
    const char *manifest = find_manifest(memory);
    set_variable(memory, "VK_DRIVER_FILES", manifest);
    set_variable(memory, "VK_ICD_FILENAMES", manifest); // for older loaders
    set_variables(memory, vulkan_variables);
    set_options(memory, &settings->device);
    if (settings->has_gl)
        set_variables(memory, zink_variables);

    PUSH(memory, call->operands, NULL);
    const char *program = call->operands.items[0];
    signal(SIGXFSZ, SIG_DFL); // main() ignores it, which the program would inherit
    if (call->debugging->desc.check || settings->frames.given || asked)
        return (exit_status)supervise(call, settings->frames, settings->output, asked);
    execvp(program, (char *const *)call->operands.items);
    fail_to_start(memory, program, errno);
}

static exit_status run_program(invocation *call) {
    const run_settings *settings = call->settings;
    arena *memory = call->memory;
    const char *target = call->tracing.target;
    text_buffer after = {0};
    text_format(memory, &after, " --");
    FOR_EACH (word, call->operands)
        text_format(memory, &after, " %s", shell_quote(memory, *word));
    const char *before =
        arena_format(memory, "shale run%s%s%s%s", settings->has_gl ? " --gl" : "",
                     call->repeated.count ? call->repeated.items : "", target ? " --target " : "",
                     target ? shell_quote(memory, target) : "");
    return run_on_driver(call, settings, inquiry_of(call, before, after.items));
}

#define DEVICE(field) offsetof(run_settings, device.field)
const command run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "Run a program with shale as its only Vulkan driver",
    .details =
        "The exit status is the program's own, or 1 if --check finds an error. With --pixel\n"
        "and --frame, it is traced. If it never presents, name an image with --target: each\n"
        "submission that writes to that is then a frame.\n",
    .example = "shale run --threads 2 -- vulkaninfo --summary",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const option[]){
            {"--gl", NULL, OPTION_SWITCH, offsetof(run_settings, has_gl),
             "Send OpenGL to shale too, through Mesa's Zink"},
            {"--frames", "A:B", OPTION_PAIR, offsetof(run_settings, frames),
             "Save presented frames A to B, from 0, then end the program", 0, INT32_MAX},
            {"-o", "FILE", OPTION_TEXT, offsetof(run_settings, output),
             "Their name, such as frame%04d.png"},
            MACHINE_OPTIONS(DEVICE),
            {"--max-loops", "N", OPTION_U64, DEVICE(max_loops),
             "Loop iterations that one invocation may take; default: no limit", 1, INT64_MAX},
            {0},
        },
    .settings_size = sizeof(run_settings),
    .shares = DEBUG_OPTIONS | TRACE_OPTIONS | RECORD_OPTIONS,
    .takes_command_line = true,
    .run = run_program,
};
