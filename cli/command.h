// A command is one table: it parses the arguments, prints --help and names the function to run.
//
// To add one, define it in a file of its own, declare it below and list it in main.c.
#pragma once

#include "harness/debug/debug.h"
#include "harness/output.h"
#include "harness/path.h"
#include "harness/process.h"
#include "harness/scene/scene.h"

typedef enum exit_status {
    EXIT_OK,
    EXIT_MISMATCH, // a comparison, expectation or check failed
    EXIT_BAD_INPUT,
    EXIT_UNSUPPORTED,
} exit_status;

typedef struct number_pair {
    uint32_t first, second;
    bool given;
} number_pair;

// Each kind names the type of the field that it fills.
typedef enum option_kind {
    OPTION_SWITCH, // bool; takes no value
    OPTION_MODE,   // const char *; a switch that may have a value after '=', and else gives ""
    OPTION_TEXT,   // const char *
    OPTION_WORDS,  // word_list; may be repeated
    OPTION_U32,    // uint32_t, from `least` to `most`
    OPTION_U64,    // uint64_t, likewise
    OPTION_NUMBER, // double, finite and not below `least`
    OPTION_PAIR,   // number_pair, each from `least` to `most`, parted as in `value`: "WxH", "A:B"
} option_kind;

// Written with one dash or two, and its value as the next word or after '='.
typedef struct option {
    const char *name;  // with the dashes that --help shows
    const char *value; // what --help calls the value; NULL for a switch
    option_kind kind;
    size_t offset;    // of the field in the command's settings
    const char *help; // NULL hides the option
    int64_t least, most;
} option;

enum { MOST_THREADS = 1024 };

// The rows that the CPU device and the driver share. AT gives the offset of a device's field.
// clang-format off
#define MACHINE_OPTIONS(AT)                                                                            \
    {"--threads", "N", OPTION_U32, AT(threads), "Worker threads; default: one for each core", 1,       \
     MOST_THREADS},                                                                                    \
    {"--isa", "NAME", OPTION_TEXT, AT(isa), "portable, avx2 or avx512; default: see shale info"},      \
    {"--no-native", NULL, OPTION_SWITCH, AT(no_native), "Generate no machine code; same results"},     \
    {"--wave-size", "N", OPTION_U32, AT(wave_size), "Lanes in a subgroup, 4 to 64; default 32", 4, 64}
// clang-format on

// The options that several commands share. They fill the invocation itself.
typedef enum shared_options {
    SCENE_OPTIONS = 1,    // --size, --set and the like
    COMPILER_OPTIONS = 2, // -D, -I and the flags of shale compile
    DEVICE_OPTIONS = 4,
    DEBUG_OPTIONS = 8,
    TRACE_OPTIONS = 16,
    RECORD_OPTIONS = 32,
    RUNNING_OPTIONS = DEVICE_OPTIONS | DEBUG_OPTIONS,
    ALL_SHARED_OPTIONS = SCENE_OPTIONS | COMPILER_OPTIONS | RUNNING_OPTIONS,
} shared_options;

typedef struct trace_flags_given {
    trace_choice choice;
    number_pair draws;
    const char *target, *stage;
    uint32_t frame;
    bool results, why;
} trace_flags_given;

// What a command is run with.
typedef struct invocation {
    arena *memory;            // fail() on it prints the message and sets the exit status
    void *settings;           // a copy of the command's defaults, with the options applied
    word_list operands;       // the arguments that are no options
    shale_device_desc device; // from --threads, --isa and the like
    scene_request scene;      // from the operands, --set and the like
    number_pair scene_size;
    debug_flags debug;
    debugger *debugging;  // made from those; `device` points at its description
    text_buffer repeated; // the flags that a trace of the same work would need
    trace_flags_given tracing;
    const char *record;
    shale_history_desc history; // is kept if it hashes, or the device traces
    bool has_warned;            // of the scene, which may be loaded again
    shale_device *opened;       // by open_device()
} invocation;

typedef struct command {
    const char *name;
    const char *operands; // as --help shows them
    const char *summary;  // one line
    const char *details;  // whole lines for --help; may be NULL
    const char *example;

    size_t least_operands, most_operands;
    const option *options; // ends with a zeroed row; may be NULL
    const void *defaults;
    size_t settings_size;
    shared_options shares;
    bool writes_data;        // to standard output, so shaders print to standard error
    bool passes_arguments;   // every argument but --help is an operand
    bool takes_command_line; // so is every argument from the first operand on
    void (*print_more_help)(void);

    exit_status (*run)(invocation *call);
} command;

extern const command render_command, view_command, test_command, diff_command, init_command;
extern const command trace_command, bench_command, info_command;
extern const command compile_command, offload_command, run_command;

// Fills `call` from the arguments after the command's name. Returns false if they ask for help.
bool command_parse(const command *self, char **arguments, invocation *call);
void command_print_help(const command *self);

// Prints one row of a list in --help.
void print_help_row(const char *spelling, const char *meaning);

// The device that the flags describe. It is destroyed when the command ends, however it ends.
shale_device *open_device(invocation *call);

// Loads the scene that the arguments describe, prints its warnings, and calls use(loaded, call).
void use_scene(invocation *call, void (*use)(scene *loaded, invocation *call));

// The operands, and the flags that change the work, as a shell needs them.
const char *work_of(const invocation *call);

// Prints what the checks and assertions on the open device found. Returns whether any is an error.
bool print_findings(invocation *call);

exit_status exit_status_of(shale_status status);
