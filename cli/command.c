// Reads a command's arguments, and prints its help, from its table of options.
#include "cli/command.h"

#include "cli/follow.h"
#include "diagnostics/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HELP_COLUMN = 22, LONGEST_COMPILER_FLAG = 5 /* words */ };

#define SCENE(field) offsetof(invocation, scene.field)
static const option scene_options[] = {
    {"--size", "WxH", OPTION_PAIR, offsetof(invocation, scene_size),
     "Size of the output; default: the scene's, or 1280x720", 1, PICTURE_SIDE_LIMIT},
    {"--set", "NAME=VALUE", OPTION_WORDS, SCENE(uniforms), "Set a uniform: --set tint=1,0.5,0"},
    {"--image", "NAME=FILE", OPTION_WORDS, SCENE(images), "Give or replace a texture"},
    {"--variant", "NAME", OPTION_TEXT, SCENE(variant),
     "One of the scene's variants; default: the first"},
    {"--camera", "YAML", OPTION_TEXT, SCENE(camera),
     "Replace the camera: '{eye: [3, 2, 5], fov: 30}'"},
    {0},
};

static const option compiler_options[] = {
    {"-D", "NAME[=VALUE]", OPTION_WORDS, SCENE(defines), "Define a macro in every shader"},
    {"-I", "DIR", OPTION_WORDS, SCENE(include), "Also look for included files in DIR"},
    {0},
};

#define DEVICE(field) offsetof(invocation, device.field)
static const option device_options[] = {
    MACHINE_OPTIONS(DEVICE),
    {"--max-loops", "N", OPTION_U64, DEVICE(max_loops),
     "Loop iterations that one invocation may take; default 100000000", 1, INT64_MAX},
    {"--no-optimize", NULL, OPTION_SWITCH, DEVICE(no_optimize),
     "Run shaders as written: slower, with the same results"},
    {"--device", "NAME", OPTION_TEXT, DEVICE(backend),
     "cpu, or vulkan[:NAME] to compare with an installed driver"},
    {0},
};

#define DEBUGGING(field) offsetof(invocation, debug.field)
static const option debug_options[] = {
    {"--check", "[=strict]", OPTION_MODE, DEBUGGING(check),
     "Report NaNs, races and other undefined behaviour; strict: and what is only suspect"},
    {"--check-json", "FILE", OPTION_TEXT, DEBUGGING(json),
     "Check, and write the findings as JSON, or - for standard output"},
    {"--warn", "CHECK", OPTION_WORDS, DEBUGGING(warned),
     "Make a check a warning: nan,domain or all or nan@a.hlsl:12"},
    {"--allow", "CHECK", OPTION_WORDS, DEBUGGING(allowed), "Silence a check, named likewise"},
    {"--pixel", "X,Y", OPTION_TEXT, DEBUGGING(pixel), "Only this pixel prints, or is traced"},
    {"--vertex", "N", OPTION_TEXT, DEBUGGING(vertex), "Or this vertex"},
    {"--invocation", "X,Y,Z", OPTION_TEXT, DEBUGGING(invocation),
     "Or this invocation of a compute shader"},
    {"--dump", NULL, OPTION_SWITCH, DEBUGGING(dump),
     "Print each shader's IR after each pass, and its bytecode"},
    {0},
};

static const char *without_dashes(const char *word) {
    return word + (word[1] == '-' ? 2 : 1);
}

typedef struct option_group {
    const char *title;
    const option *rows; // NULL if the command lacks the group
    shared_options flag;
} option_group;

static const option_group shared_groups[] = {
    {"Tracing", trace_options, TRACE_OPTIONS},
    {"Comparing passes", record_options, RECORD_OPTIONS},
    {"The scene", scene_options, SCENE_OPTIONS},
    {"Compiling shaders", compiler_options, COMPILER_OPTIONS},
    {"Running shaders", device_options, DEVICE_OPTIONS},
    {"Debugging shaders", debug_options, DEBUG_OPTIONS},
};

enum { OWN_OPTIONS, GROUP_COUNT = 1 + COUNT_OF(shared_groups) };

static option_group group_of(const command *self, int index) {
    if (index == OWN_OPTIONS)
        return (option_group){"Options", self->options};
    return self->shares & shared_groups[index - 1].flag ? shared_groups[index - 1]
                                                        : (option_group){0};
}

// Moves `text` past the digits.
static bool read_whole_number(const option *row, const char **text, uint64_t *value) {
    if (!isdigit((uint8_t)(*text)[0]))
        return false;
    errno = 0;
    *value = strtoull(*text, (char **)text, 10);
    return !errno && *value >= (uint64_t)row->least && *value <= (uint64_t)row->most;
}

static bool read_pair(const option *row, const char *text, number_pair *pair) {
    uint64_t first, second;
    char separator = row->value[1];
    if (!read_whole_number(row, &text, &first) || tolower((uint8_t)*text++) != separator ||
        !read_whole_number(row, &text, &second) || *text)
        return false;
    *pair = (number_pair){(uint32_t)first, (uint32_t)second, true};
    return true;
}

static void apply_option(arena *memory, const option *row, void *settings, const char *value) {
    void *field = (char *)settings + row->offset;
    const char *rest = value;
    uint64_t whole;
    switch (row->kind) {
    case OPTION_SWITCH: *(bool *)field = true; break;
    case OPTION_MODE:
    case OPTION_TEXT: *(const char **)field = value; break;
    case OPTION_WORDS: PUSH(memory, *(word_list *)field, value); break;
    case OPTION_U32:
    case OPTION_U64:
        if (!read_whole_number(row, &rest, &whole) || *rest)
            fail_at(memory, (place){0},
                    "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", row->name,
                    row->least, row->most, value);
        if (row->kind == OPTION_U32)
            *(uint32_t *)field = (uint32_t)whole;
        else
            *(uint64_t *)field = whole;
        break;
    case OPTION_NUMBER:
        *(double *)field = strtod(value, (char **)&rest);
        if (rest == value || *rest || !isfinite(*(double *)field))
            fail_at(memory, (place){0}, "%s takes a number, not '%s'", row->name, value);
        if (*(double *)field < (double)row->least)
            fail_at(memory, (place){0}, "%s must be at least %" PRId64, row->name, row->least);
        break;
    case OPTION_PAIR:
        if (!read_pair(row, value, field))
            fail_at(memory, (place){0},
                    "%s takes %s, whole numbers from %" PRId64 " to %" PRId64 ", not '%s'",
                    row->name, row->value, row->least, row->most, value);
        break;
    }
}

// Also gives the index of its group.
static const option *find_option(const command *self, const char *name, int *group) {
    for (*group = 0; *group < GROUP_COUNT; ++*group)
        for (const option *row = group_of(self, *group).rows; row && row->name; row++)
            if (strcmp(without_dashes(row->name), without_dashes(name)) == 0)
                return row;
    return NULL;
}

static _Noreturn void fail_unknown(const command *self, arena *memory, const char *name) {
    word_list known = {0};
    for (int group = 0; group < GROUP_COUNT; group++)
        for (const option *row = group_of(self, group).rows; row && row->name; row++)
            PUSH(memory, known, row->name);
    fail_at(memory, (place){0}, "%s has no option %s%s", self->name, name,
            names_hint(memory, NAMES_IN(known), name));
}

// Under --version, the compiler reads its flags and does nothing else.
static shale_status try_compiler_flag(char **words, int count, shale_error *error) {
    const char *arguments[1 + LONGEST_COMPILER_FLAG] = {"--version"};
    memcpy(arguments + 1, words, count * sizeof *words);
    shale_compilation *result;
    shale_status status = shale_compile(
        &(shale_compile_desc){.arguments = arguments, .argument_count = 1 + count}, &result, error);
    shale_compilation_destroy(result);
    return status;
}

// The compiler knows how many words each of its flags takes: the fewest that it accepts. Returns
// that number, or 0 if the first word is no flag of its.
static int parse_compiler_flag(char **words, invocation *call) {
    shale_error alone, error;
    shale_status status = try_compiler_flag(words, 1, &alone);
    int count = 1;
    for (error = alone; status == SHALE_INVALID && count < LONGEST_COMPILER_FLAG && words[count] &&
                        strcmp(error.message, alone.message) == 0;)
        status = try_compiler_flag(words, ++count, &error);
    if (status == SHALE_INVALID && strcmp(error.message, alone.message) == 0)
        return 0;
    require_ok(call->memory, (place){0}, status, &error);
    for (int i = 0; i < count; i++) {
        PUSH(call->memory, call->scene.flags, words[i]);
        text_format(call->memory, &call->repeated, " %s", shell_quote(call->memory, words[i]));
    }
    return count;
}

// Returns how many words the option took.
static int parse_option(const command *self, char **words, invocation *call) {
    arena *memory = call->memory;
    // As with any compiler, -DNAME and -IDIR need no space.
    bool is_joined = isupper((uint8_t)words[0][1]) && words[0][2];
    const char *name_end = is_joined ? words[0] + 2 : strchrnul(words[0], '=');
    const char *name = arena_text(memory, words[0], name_end - words[0]);
    const char *attached = is_joined ? name_end : *name_end ? name_end + 1 : NULL;
    int group;
    const option *row = find_option(self, name, &group);
    if (!row) {
        bool may_be_compilers = self->shares & COMPILER_OPTIONS && words[0][1] != '-';
        int taken = may_be_compilers ? parse_compiler_flag(words, call) : 0;
        if (!taken)
            fail_unknown(self, memory, is_joined ? words[0] : name);
        return taken;
    }

    bool is_switch = row->kind == OPTION_SWITCH || row->kind == OPTION_MODE;
    const char *value = attached ? attached : is_switch ? "" : words[1];
    if (row->kind == OPTION_SWITCH && attached)
        fail_at(memory, (place){0}, "%s takes no value", name);
    if (!is_switch && !value)
        fail_at(memory, (place){0}, "%s needs a value: %s %s", name, name, row->value);
    apply_option(memory, row, group == OWN_OPTIONS ? call->settings : call, value);
    bool changes_work = group_of(self, group).flag & (SCENE_OPTIONS | COMPILER_OPTIONS) ||
                        names_find(NAMES("--time", "--wave-size", "--max-loops"), row->name) >= 0;
    if (changes_work)
        text_format(memory, &call->repeated, " %s %s", row->name, shell_quote(memory, value));
    return is_switch || attached ? 1 : 2;
}

static void check_operands(const command *self, const invocation *call) {
    arena *memory = call->memory;
    if (call->operands.count < self->least_operands)
        fail_at(memory, (place){0}, "%s needs %s; for example:\n  %s", self->name, self->operands,
                self->example);
    if (call->operands.count > self->most_operands)
        fail_at(memory, (place){0}, "unexpected argument '%s'; see shale %s --help",
                call->operands.items[self->most_operands], self->name);
}

static void derive_requests(const command *self, invocation *call) {
    for (size_t i = 0; i < MIN(call->operands.count, COUNT_OF(call->scene.inputs)); i++)
        call->scene.inputs[i] = call->operands.items[i];
    call->scene.size[0] = call->scene_size.first;
    call->scene.size[1] = call->scene_size.second;
    call->debugging =
        debugger_create(call->memory, &call->debug, self->writes_data ? stderr : stdout);
    call->device.debug = &call->debugging->desc;
    call->scene.names_each_pass = call->debugging->desc.check || call->debugging->desc.focus ||
                                  call->record || self->shares & TRACE_OPTIONS;
    call->history.hashes = call->record;
}

bool command_parse(const command *self, char **arguments, invocation *call) {
    arena *memory = call->memory;
    call->settings = self->defaults ? arena_copy(memory, self->defaults, self->settings_size)
                                    : arena_allocate(memory, 1, self->settings_size);
    call->tracing.choice = (trace_choice){TRACE_ANY, TRACE_ANY, TRACE_ANY, TRACE_ANY};
    bool only_operands = false;
    while (*arguments) {
        const char *word = *arguments;
        bool dashed = !only_operands && word[0] == '-' && word[1];
        if (dashed && names_find(NAMES("h", "help"), without_dashes(word)) >= 0)
            return false;
        if (!dashed || self->passes_arguments) {
            PUSH(memory, call->operands, *arguments++);
            only_operands |= self->takes_command_line;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
            arguments++;
        } else {
            arguments += parse_option(self, arguments, call);
        }
    }
    check_operands(self, call);
    derive_requests(self, call);
    return true;
}

void print_help_row(const char *spelling, const char *meaning) {
    // The man page finds the second column by the two blanks before it.
    if (strlen(spelling) + 2 <= HELP_COLUMN)
        printf("  %-*s%s\n", HELP_COLUMN, spelling, meaning);
    else
        printf("  %s\n  %*s%s\n", spelling, HELP_COLUMN, "", meaning);
}

static void print_options(const char *title, const option *options) {
    printf("\n%s:\n", title);
    for (; options->name; options++) {
        char spelling[2 * HELP_COLUMN];
        snprintf(spelling, sizeof spelling, "%s%s%s", options->name,
                 options->value && options->kind != OPTION_MODE ? " " : "",
                 options->value ? options->value : "");
        if (options->help)
            print_help_row(spelling, options->help);
    }
}

void command_print_help(const command *self) {
    printf("Usage: shale %s [OPTIONS]%s%s\n\n%s.\n", self->name, self->operands[0] ? " " : "",
           self->operands, self->summary);
    if (self->details)
        printf("%s", self->details);
    for (int group = 0; group < GROUP_COUNT; group++) {
        if (group_of(self, group).rows)
            print_options(group_of(self, group).title, group_of(self, group).rows);
        if (group_of(self, group).flag == COMPILER_OPTIONS)
            print_help_row("-HV 2018, ...", "Any other flag of shale compile, for all HLSL");
    }
    if (self->print_more_help)
        self->print_more_help();
    printf("\nExample:\n  %s\n", self->example);
}
