// Finding faults in shaders: checks for undefined behaviour, traces, printf and assert.
//
// None of them changes a result. Checks and traces are chosen when a device is created, and one
// that traces runs on one thread. `printf` and `assert` work on any CPU device. docs/debugging.md
// is the manual.
#ifndef SHALE_DEBUG_H
#define SHALE_DEBUG_H

#include <shale/device.h>
#include <shale/reflect.h>
#include <shale/state.h>

// Where and who

typedef struct shale_place {
    const char *file; // the module's label if the SPIR-V has no source lines; `line` is then 0
    uint32_t line, column;
    uint32_t id; // the instruction's result or else its first operand, in the SPIR-V
} shale_place;

typedef struct shale_invocation {
    shale_stage stage;
    // A pixel's x and y; a vertex's index; a compute, task or mesh shader's global id; or the
    // number of a control point or of a geometry shader's instance.
    uint32_t id[3];
    uint32_t primitive; // in a vertex shader, the instance; in a mesh shader, the task workgroup
    uint32_t sample;
    const char *pipeline; // its label, or ""
    uint32_t frame;       // as last given to shale_debug_begin_frame
    uint32_t command;     // counts the draws and dispatches of the frame, from 0
    uint64_t reserved[2];
} shale_invocation;

// A scalar or a vector. Each component is its bits, extended with zeros; true is 1.
typedef struct shale_value {
    shale_scalar_kind kind;
    uint32_t bits, count;
    uint64_t components[4];
} shale_value;

typedef struct shale_value_text {
    char text[128];
} shale_value_text;

// "0.25" or "(1, 0.5)". A decimal float has the fewest digits that read back as the same bits.
SHALE_API shale_value_text shale_value_format(const shale_value *value, bool hexadecimal);

// Setting up

typedef enum shale_check {
    SHALE_CHECK_NAN,
    SHALE_CHECK_UNWRITTEN,
    SHALE_CHECK_INDEX,
    SHALE_CHECK_BUFFER_RANGE,
    SHALE_CHECK_TEXEL_RANGE,
    SHALE_CHECK_DIVISION,
    SHALE_CHECK_DOMAIN,
    SHALE_CHECK_SHIFT,
    SHALE_CHECK_CONVERSION,
    SHALE_CHECK_OPEN_RESULT,
    SHALE_CHECK_INACTIVE_LANE,
    SHALE_CHECK_DERIVATIVE,
    SHALE_CHECK_BARRIER,
    SHALE_CHECK_UNREACHABLE,
    SHALE_CHECK_RACE,
    SHALE_CHECK_ASSERT,     // is made even without `check`
    SHALE_CHECK_HIDDEN_NAN, // these two only with SHALE_FIND_HIDDEN
    SHALE_CHECK_HIDDEN_INF,
    SHALE_CHECK_RAY_QUERY,
    SHALE_CHECK_COUNT
} shale_check;

// Such as "buffer-range"; NULL if there is no such check.
SHALE_API const char *shale_check_name(shale_check check);

// What `check` finds besides, and which accesses out of range it takes as defined.
enum {
    SHALE_FIND_HIDDEN = 1,           // a NaN or infinity that `max`, a comparison or packing drops
    SHALE_FIND_UNWRITTEN_MEMORY = 2, // the zeros that buffers and images start with
    SHALE_EXCUSE_HLSL_TEXELS = 4,    // images and texel buffers, in a module that was HLSL
    SHALE_EXCUSE_BUFFERS = 8,        // as Vulkan's robustBufferAccess does
    SHALE_EXCUSE_IMAGES = 16,        // robustImageAccess
    SHALE_EXCUSE_NULL = 32,          // nullDescriptor
};

typedef enum shale_focus_kind {
    SHALE_FOCUS_NONE,
    SHALE_FOCUS_PIXEL,      // in every pass; also the compute invocation (x, y, 0)
    SHALE_FOCUS_VERTEX,     // of every instance
    SHALE_FOCUS_INVOCATION, // of a compute, task or mesh shader, by its global id
    SHALE_FOCUS_PRIMITIVE,  // a patch or primitive, in the hull, domain and geometry stages
} shale_focus_kind;

// Given in shale_device_desc.
typedef struct shale_debug_desc {
    bool check;
    uint32_t ignored_checks; // bit c: shale_check c is not made
    shale_focus_kind focus;  // only these invocations print, and are traced
    uint32_t focus_id[3];
    bool trace;         // needs a focus; printf then adds a step, and does not call `print`
    bool trace_results; // also the result of every SPIR-V instruction, as without source lines
    // Gets each printf's text, less any final newline, before the submission returns: in order of
    // command, stage, invocation and time. After SHALE_MAX_PRINTS, a last call has NULL for both.
    void (*print)(void *user, const shale_invocation *printer, const char *text);
    void *user;
    // Gets a shader's IR after each pass, and then its bytecode, as lines of text for people. It is
    // called while pipelines are created, on any thread.
    void (*dump)(void *user, const char *text);
    bool verify;          // check the IR after each pass; a fault is SHALE_INTERNAL_ERROR
    uint64_t check_flags; // SHALE_FIND_ and SHALE_EXCUSE_ bits
    uint64_t reserved[1];
} shale_debug_desc;

enum { SHALE_MAX_PRINTS = 100000, SHALE_MAX_TRACE_STEPS = 200000 };

// Numbers what follows, and empties the trace.
SHALE_API void shale_debug_begin_frame(shale_device *device, uint32_t frame);

// Findings

typedef struct shale_note {
    shale_place place;
    const char *text;
} shale_note;

// All that one check found at one place in the source.
typedef struct shale_finding {
    shale_check check;
    shale_place place; // where the bad value arose
    uint64_t count;    // of the times that it happened
    // These are of the first time.
    const char *message;
    shale_invocation invocation;
    const shale_value *operands;
    uint32_t operand_count;
    const shale_note *notes; // where the value went, or the other side of a race
    uint32_t note_count;
    uint64_t reserved[2];
} shale_finding;

// All since the device was created, in the order of their first invocations, and the same with any
// number of threads. A finding fails no submission. The result lasts until the next submission, and
// no other thread may be making one.
SHALE_API const shale_finding *shale_debug_findings(const shale_device *device, size_t *count);

// Traces

typedef enum shale_step_kind {
    SHALE_STEP_LINE, // the line begins to run
    SHALE_STEP_INPUT,
    SHALE_STEP_ASSIGN,
    SHALE_STEP_RESULT,   // of a SPIR-V instruction
    SHALE_STEP_ARGUMENT, // `name` is the parameter's
    SHALE_STEP_RETURN,   // `name` is the function's
    SHALE_STEP_BRANCH,   // the value that decides it
    SHALE_STEP_PRINT,    // `name` is the text
    SHALE_STEP_OUTPUT,
} shale_step_kind;

typedef struct shale_step {
    shale_step_kind kind;
    shale_place place;
    uint32_t depth;    // of calls
    const char *name;  // such as "lights[2].color"
    shale_value value; // its count is 0 if the step has none
    uint64_t reserved[1];
} shale_step;

// With several samples, a fragment has the latest of these that any sample reached.
typedef enum shale_fate {
    SHALE_FATE_NONE,   // it is not a fragment
    SHALE_FATE_MASKED, // by a sample mask, or by alpha to coverage
    SHALE_FATE_DISCARDED,
    SHALE_FATE_FAILED_DEPTH_BOUNDS,
    SHALE_FATE_FAILED_STENCIL,
    SHALE_FATE_FAILED_DEPTH,
    SHALE_FATE_PASSED, // and has no colour to write
    SHALE_FATE_WRITTEN,
    SHALE_FATE_BLENDED,
} shale_fate;

// What the targets hold at the first sample that a fragment covers. An absent one has a count of 0.
typedef struct shale_texels {
    shale_value colors[SHALE_MAX_COLOR_TARGETS], depth, stencil;
} shale_texels;

// A fragment on the pixel in focus, or another invocation in focus.
typedef struct shale_trace {
    shale_invocation invocation;
    const shale_step *steps; // none if no shader ran
    uint32_t step_count;
    bool is_cut_short; // at SHALE_MAX_TRACE_STEPS
    shale_fate fate;
    bool has_depth; // the fragment met a depth test
    float depth;
    shale_texels before, after;
    uint64_t reserved[2];
} shale_trace;

// Those of the frame, in the order that they ran. The result lasts as that of the findings does.
SHALE_API const shale_trace *shale_debug_traces(const shale_device *device, size_t *count);

#endif
