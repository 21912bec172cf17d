// Reads the commands: those that run or clear a pipeline, copies, loops and expectations.
#include "harness/amber/script.h"

// Where a float has no TOLERANCE, it may be this many percent off; and a pixel by this much.
static const amber_tolerance VALUE_TOLERANCE = {1e-6, true}, PIXEL_TOLERANCE = {0.002};

static void parse_floats(amber_lexer *lexer, float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = lexer_float(lexer);
}

static void parse_counts(amber_lexer *lexer, uint32_t *values, size_t count, uint32_t least,
                         uint32_t most) {
    for (size_t i = 0; i < count; i++)
        values[i] = lexer_count(lexer, least, most);
}

// AS topology [INDEXED] [START_IDX i] [COUNT n] [START_INSTANCE j] [INSTANCE_COUNT m]
static void parse_draw_array(amber_lexer *lexer, amber_command *command) {
    enum { START_IDX, COUNT, START_INSTANCE, INSTANCE_COUNT };
    static const char *const topologies[SHALE_TOPOLOGY_COUNT] = {"TRIANGLE_LIST",
                                                                 "TRIANGLE_STRIP",
                                                                 "TRIANGLE_FAN",
                                                                 "POINT_LIST",
                                                                 "LINE_LIST",
                                                                 "LINE_STRIP",
                                                                 "LINE_LIST_WITH_ADJACENCY",
                                                                 "LINE_STRIP_WITH_ADJACENCY",
                                                                 "TRIANGLE_LIST_WITH_ADJACENCY",
                                                                 "TRIANGLE_STRIP_WITH_ADJACENCY",
                                                                 "PATCH_LIST"};
    lexer_expect(lexer, "AS");
    command->topology = lexer_choice(lexer, NAMES_OF(topologies));
    command->is_indexed = lexer_accept(lexer, "INDEXED");
    if (command->is_indexed && !command->pipeline->index_data)
        SYNTAX_ERROR(lexer, "the pipeline has no INDEX_DATA");
    uint32_t *fields[] = {&command->first, &command->count, &command->first_instance,
                          &command->instances};
    while (lexer_has_word(lexer)) {
        int key =
            lexer_choice(lexer, NAMES("START_IDX", "COUNT", "START_INSTANCE", "INSTANCE_COUNT"));
        *fields[key] = lexer_count(lexer, key == INSTANCE_COUNT, UINT32_MAX);
        command->has_count |= key == COUNT;
    }
    if (!command->has_count && !command->is_indexed && !command->pipeline->vertex_data[0])
        SYNTAX_ERROR(lexer, "without VERTEX_DATA, a draw needs a COUNT");
}

// RUN [TIMED_EXECUTION] pipeline (x y z | DRAW_RECT ... | DRAW_GRID ... | DRAW_ARRAY ...)
static void parse_run(amber_script *script, amber_command *command) {
    amber_lexer *lexer = &script->lexer;
    lexer_accept(lexer, "TIMED_EXECUTION");
    command->pipeline = amber_find(script, &script->pipelines, "pipeline");
    if (command->pipeline->is_compute) {
        parse_counts(lexer, command->groups, 3, 0, UINT32_MAX);
        return;
    }
    command->verb =
        DRAW_RECTANGLE + lexer_choice(lexer, NAMES("DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"));
    if (command->verb == DRAW_ARRAY) {
        parse_draw_array(lexer, command);
        return;
    }
    lexer_expect(lexer, "POS");
    parse_floats(lexer, command->corner, 2);
    lexer_expect(lexer, "SIZE");
    parse_floats(lexer, command->extent, 2);
    if (command->verb == DRAW_GRID) {
        lexer_expect(lexer, "CELLS");
        parse_counts(lexer, command->cells, 2, 1, GRID_SIDE_LIMIT);
    }
}

// CLEAR p | CLEAR_COLOR p r g b a | CLEAR_DEPTH p z | CLEAR_STENCIL p s
static void parse_clear(amber_script *script, amber_command *command) {
    amber_lexer *lexer = &script->lexer;
    command->pipeline = amber_find(script, &script->pipelines, "pipeline");
    if (command->pipeline->is_compute)
        SYNTAX_ERROR(lexer, "a compute pipeline has nothing to clear");
    if (command->verb == SET_CLEAR_STENCIL)
        command->numbers[0] = (float)lexer_count(lexer, 0, UINT8_MAX);
    else if (command->verb != CLEAR)
        parse_floats(lexer, command->numbers, command->verb == SET_CLEAR_COLOR ? 4 : 1);
}

// COPY a TO b
static void parse_copy(amber_script *script, amber_command *command) {
    command->buffer = amber_find(script, &script->buffers, "buffer");
    lexer_expect(&script->lexer, "TO");
    command->other = amber_find(script, &script->buffers, "buffer");
}

// [TOLERANCE t[%]...], one for all or one for each channel
static void parse_tolerances(amber_lexer *lexer, amber_command *command, amber_tolerance usual) {
    size_t count = 0;
    if (lexer_accept(lexer, "TOLERANCE")) {
        do {
            amber_tolerance *tolerance = &command->tolerances[count++];
            tolerance->amount = lexer_number(lexer, &tolerance->is_percent).value;
        } while (count < COUNT_OF(command->tolerances) && lexer_has_number(lexer));
    }
    if (count > 1 && count < command->channels)
        SYNTAX_ERROR(lexer, "expected one tolerance, or one for each channel");
    for (size_t i = count; i < COUNT_OF(command->tolerances); i++)
        command->tolerances[i] = count ? command->tolerances[0] : usual;
}

// [TOLERANCE t] EQ values...
static void parse_expected_values(amber_script *script, amber_command *command) {
    amber_lexer *lexer = &script->lexer;
    parse_tolerances(lexer, command, VALUE_TOLERANCE);
    lexer_expect(lexer, "EQ");
    do {
        amber_number number = lexer_number(lexer, NULL);
        amber_slot slot = layout_slot(&command->buffer->layout, command->values.count);
        PUSH(script->memory, command->values, {slot_encode(lexer, slot, number), number.value});
    } while (lexer_has_word(lexer));
}

// y SIZE w h (EQ_RGB r g b | EQ_RGBA r g b a) [TOLERANCE t...]
static void parse_expected_pixels(amber_lexer *lexer, amber_command *command) {
    command->verb = EXPECT_PIXELS;
    command->at[1] = lexer_count(lexer, 0, INT32_MAX);
    lexer_expect(lexer, "SIZE");
    parse_counts(lexer, command->size, 2, 1, INT32_MAX);
    command->channels = 3 + (uint32_t)lexer_choice(lexer, NAMES("EQ_RGB", "EQ_RGBA"));
    parse_floats(lexer, command->numbers, command->channels);
    parse_tolerances(lexer, command, PIXEL_TOLERANCE);
}

// EXPECT a IDX x ... | EQ_BUFFER b | (RMSE_BUFFER | EQ_HISTOGRAM_EMD_BUFFER) b TOLERANCE t
static void parse_expect(amber_script *script, amber_command *command) {
    static const struct {
        const char *keyword;
        amber_verb verb;
    } forms[] = {
        {"IDX", EXPECT_VALUES},
        {"EQ_BUFFER", EXPECT_SAME_BYTES},
        {"RMSE_BUFFER", EXPECT_RMSE},
        {"EQ_HISTOGRAM_EMD_BUFFER", EXPECT_HISTOGRAM},
    };
    amber_lexer *lexer = &script->lexer;
    command->buffer = amber_find(script, &script->buffers, "buffer");
    command->verb = forms[lexer_choice(lexer, NAMES_OF(forms))].verb;
    if (command->verb == EXPECT_VALUES) {
        command->at[0] = lexer_count(lexer, 0, INT32_MAX);
        if (lexer_has_number(lexer))
            parse_expected_pixels(lexer, command);
        else
            parse_expected_values(script, command);
        return;
    }
    command->other = amber_find(script, &script->buffers, "buffer");
    if (command->verb != EXPECT_SAME_BYTES) {
        lexer_expect(lexer, "TOLERANCE");
        command->tolerances[0].amount = lexer_number(lexer, NULL).value;
    }
}

static const struct {
    const char *keyword;
    amber_verb verb; // which the parser may refine
    void (*parse)(amber_script *script, amber_command *command);
} plain_commands[] = {
    {"CLEAR", CLEAR, parse_clear},
    {"CLEAR_COLOR", SET_CLEAR_COLOR, parse_clear},
    {"CLEAR_DEPTH", SET_CLEAR_DEPTH, parse_clear},
    {"CLEAR_STENCIL", SET_CLEAR_STENCIL, parse_clear},
    {"COPY", COPY, parse_copy},
    {"EXPECT", EXPECT_VALUES, parse_expect},
    {"RUN", DISPATCH, parse_run},
};

static void parse_plain_command(amber_script *script) {
    int index = lexer_choice(&script->lexer, NAMES_OF(plain_commands));
    amber_command command = {plain_commands[index].verb, script->lexer.where};
    plain_commands[index].parse(script, &command);
    PUSH(script->memory, script->commands, command);
}

// REPEAT n, then other commands, then END
static void parse_repeat(amber_script *script) {
    amber_lexer *lexer = &script->lexer;
    size_t index = script->commands.count;
    place where = lexer->where;
    PUSH(script->memory, script->commands,
         {REPEAT, where, .count = lexer_count(lexer, 1, REPEAT_LIMIT)});
    FOR_EACH_LINE_OF_BLOCK (lexer)
        parse_plain_command(script);
    script->commands.items[index].body_length = script->commands.count - index - 1;
}

bool amber_parse_command(amber_script *script) {
    if (lexer_accept(&script->lexer, "REPEAT")) {
        parse_repeat(script);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(plain_commands); i++) {
        if (lexer_next_is(&script->lexer, plain_commands[i].keyword)) {
            parse_plain_command(script);
            return true;
        }
    }
    return false;
}
