// Where the source text in a module has each word, for variables that have no line.
//
// Nothing is parsed: a variable that a function has not spelled before a loop cannot be declared
// there. Other things of the same name only make that answer no.
#include "interp/debug/instrument/instrumenter.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct spelling {
    ARRAY(source_location) places;
    // So a macro may spell it anywhere, or it may be a global that an optimiser has made local.
    bool is_at_file_scope;
} spelling;

typedef struct source_index {
    map spellings;
    map function_lines; // by their functions
    bool pastes_tokens;
} source_index;

// Stands for the directives after which the text goes on elsewhere.
static const char JUMP[] = "#";

static spelling *add_spelling(arena *memory, source_index *index, const char *word, size_t length,
                              source_location place) {
    map_entry *entry = map_insert(memory, &index->spellings, word, length);
    spelling *known = entry->pointer ? entry->pointer : (entry->pointer = NEW(memory, spelling));
    PUSH(memory, known->places, place);
    return known;
}

// `text` follows the '#'. Returns the place of the line before the next.
static source_location follow_directive(arena *memory, source_index *index, const char *text,
                                        source_location place) {
    text += strspn(text, " \t");
    bool sets_line = strncmp(text, "line", strlen("line")) == 0;
    if (sets_line || strncmp(text, "include", strlen("include")) == 0)
        add_spelling(memory, index, JUMP, strlen(JUMP), place);
    if (!sets_line)
        return place;
    char *rest;
    place.line = (uint32_t)strtoul(text + strlen("line"), &rest, 10) - 1;
    rest += strspn(rest, " \t");
    if (*rest == '"')
        place.file = arena_text(memory, rest + 1, strcspn(rest + 1, "\"\n"));
    return place;
}

// What the parentheses of a `for` declare is outside its body, so they count as on its first line.
typedef struct for_header {
    uint32_t line, depth; // the line is 0 outside any
} for_header;

static void follow_header(for_header *header, const char *word, size_t length, uint32_t line) {
    if (length == strlen("for") && strncmp(word, "for", length) == 0 && !header->depth)
        header->line = line;
    else if (header->line && *word == '(')
        header->depth++;
    else if (header->depth ? *word == ')' && --header->depth == 0 : length > 0)
        header->line = 0;
}

// Returns the end of a comment that starts here, and counts its lines.
static const char *skip_comment(const char *text, uint32_t *line) {
    if (strncmp(text, "//", 2) == 0)
        return text + strcspn(text, "\n");
    if (strncmp(text, "/*", 2) != 0)
        return text;
    const char *end = strstr(text + 2, "*/");
    for (end = end ? end + 2 : text + strlen(text); text < end; text++)
        *line += *text == '\n';
    return end;
}

static void index_text(arena *memory, source_index *index, const char *text, const char *file) {
    source_location place = {file, 1};
    for_header header = {0};
    index->pastes_tokens |= strstr(text, "##") != NULL;
    int depth = 0; // in braces and parentheses
    for (bool is_in_directive = false, is_continued = false; *text;) {
        const char *after_comment = skip_comment(text, &place.line);
        if (after_comment != text) {
            text = after_comment;
            continue;
        }
        if (!is_in_directive)
            depth += (*text == '{' || *text == '(') - (*text == '}' || *text == ')');
        size_t length = 0;
        while (isalnum((uint8_t)text[length]) || text[length] == '_')
            length++;
        follow_header(&header, text, length, place.line);
        source_location counted = {place.file, header.line ? header.line : place.line};
        if (length)
            add_spelling(memory, index, text, length, counted)->is_at_file_scope |=
                is_in_directive || depth <= 0;
        else if (*text == '#' && !is_in_directive)
            place = follow_directive(memory, index, text + 1, place);
        place.line += *text == '\n';
        is_in_directive = *text == '#' || (is_in_directive && (*text != '\n' || is_continued));
        is_continued = *text == '\\' || (is_continued && *text == '\r');
        text += MAX(length, 1);
    }
}

static const char *file_named(const spirv_module *module, uint32_t id) {
    const definition *name = spirv_find(module, id);
    return name && name->kind == DEFINED_STRING ? name->text : "";
}

static source_index *index_sources(lowering *state) {
    enum { FILE_AT = 3, TEXT_AT = 4 };
    spirv_reader reader = state->reader;
    const uint32_t *end = reader.module->words + reader.module->word_count;
    source_index *index = NEW(reader.memory, source_index);
    for (spirv_instruction at = reader.module->words + SPIRV_HEADER_WORDS, last = at; at < end;
         last = at, at += length_of(at)) {
        if (opcode_of(at) == SpvOpSource && length_of(at) > TEXT_AT) {
            // Past the end of the first part, nothing is found.
            const char *text = (const char *)(at + TEXT_AT);
            size_t length = strnlen(text, (length_of(at) - TEXT_AT) * sizeof *at);
            index_text(reader.memory, index, arena_text(reader.memory, text, length),
                       file_named(reader.module, at[FILE_AT]));
        } else if (opcode_of(at) == SpvOpFunction && opcode_of(last) == SpvOpLine &&
                   length_of(last) > 2) {
            const spirv_function *function = spirv_find(reader.module, at[2])->function;
            map_insert(reader.memory, &index->function_lines, (const void *)&function,
                       sizeof(const spirv_function *))
                ->number = last[2];
        }
    }
    return index;
}

static const spelling *spelling_of(const source_index *index, const char *word) {
    static const spelling none;
    const map_entry *entry = map_find(&index->spellings, word, strlen(word));
    return entry ? entry->pointer : &none;
}

// On the current file's lines from `first` to `last`.
static bool is_spelled(lowering *state, const char *word, uint32_t first, uint32_t last) {
    const spelling *known = spelling_of(state->debug->sources, word);
    spirv_spend(&state->reader, known->places.count / CHEAP_STEPS);
    FOR_EACH (place, known->places)
        if (place->line >= first && place->line <= last && !strcmp(place->file, state->place.file))
            return true;
    return false;
}

bool source_starts_in_loop(lowering *state, const char *name, uint32_t last_line) {
    instrumenter *debug = state->debug;
    debug->sources = debug->sources ? debug->sources : index_sources(state);
    const map_entry *function =
        map_find(&debug->sources->function_lines, (const void *)&state->block->function,
                 sizeof(const spirv_function *));
    uint32_t start = function ? (uint32_t)function->number : 0, loop = state->place.line;
    // The keyword shows that lines are counted as the compiler counted them.
    return start <= loop && !debug->sources->pastes_tokens &&
           !spelling_of(debug->sources, name)->is_at_file_scope &&
           is_spelled(state, name, loop + 1, last_line) && !is_spelled(state, name, start, loop) &&
           !is_spelled(state, JUMP, start, loop) &&
           (is_spelled(state, "for", loop, loop) || is_spelled(state, "while", loop, loop) ||
            is_spelled(state, "do", loop, loop));
}
