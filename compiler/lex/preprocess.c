// The preprocessor's directives and files. Macros are in macro.c, and #if's arithmetic in
// condition.c.
#include "compiler/lex/preprocessor.h"

#include "base/file.h"

#include <stdlib.h>

void preprocess_count(preprocessor *state, size_t tokens, location at) {
    state->token_count += tokens;
    if (state->token_count > LIMIT_TOKENS)
        diagnose_limit(state->job, at, "tokens, with macros expanded", LIMIT_TOKENS);
    if (state->job->memory->reserved > LIMIT_MEMORY_BYTES)
        diagnose_limit(state->job, at, "bytes of compiler memory", LIMIT_MEMORY_BYTES);
}

static void enter_file(preprocessor *state, source_file *file) {
    open_file opened = {{state->job, file, file->text},
                        .outer_conditionals = state->conditionals.count};
    opened.ahead = lexer_next(&opened.input);
    PUSH(state->job->memory, state->files, opened);
}

static token take_token(preprocessor *state) {
    open_file *file = &LAST(state->files);
    token taken = file->ahead;
    file->ahead = lexer_next(&file->input);
    preprocess_count(state, 1, taken.at);
    return taken;
}

static bool line_goes_on(const preprocessor *state) {
    return !(LAST(state->files).ahead.flags & TOKEN_STARTS_LINE);
}

static token_list take_line(preprocessor *state) {
    token_list line = {0};
    while (line_goes_on(state))
        PUSH(state->job->memory, line, take_token(state));
    return line;
}

// Removes "." and "folder/..", so that one file has one name however it is reached.
static const char *tidy_path(unit *job, const char *path) {
    char *result = arena_text(job->memory, path, strlen(path));
    size_t length = path[0] == '/', floor = length;
    while (*(path += strspn(path, "/"))) {
        size_t part = strcspn(path, "/");
        bool is_parent = part == 2 && path[0] == '.' && path[1] == '.';
        if (is_parent && length > floor) {
            for (length--; length > floor && result[length - 1] != '/';)
                length--;
        } else if (part != 1 || path[0] != '.') {
            memcpy(result + length, path, part);
            length += part;
            result[length++] = '/';
            floor = is_parent ? length : floor;
        }
        path += part;
    }
    result[length ? length - 1 : 0] = 0;
    return result;
}

typedef struct include_search {
    const char *name;
    location at;
    bool is_quoted, ignores_case;
} include_search;

static source_file *open_in_any_case(unit *job, const char *path, size_t folder_length,
                                     location at) {
    const char *found;
    size_t count = file_find_in_any_case(job->memory, path, folder_length, &found);
    if (count > 1)
        diagnose_fatal(job, at,
                       "'%s' file not found, and several have that name in another letter case",
                       path + folder_length);
    return count ? source_open(job, found, at) : NULL;
}

static source_file *open_in(unit *job, const char *folder, size_t length,
                            const include_search *search) {
    bool needs_slash = length && folder[length - 1] != '/';
    const char *path = arena_format(job->memory, "%.*s%s%s", (int)length, folder,
                                    needs_slash ? "/" : "", search->name);
    return search->ignores_case ? open_in_any_case(job, path, length + needs_slash, search->at)
                                : source_open(job, path, search->at);
}

// Looks beside each file that is open, from the innermost out.
static source_file *open_beside_includers(preprocessor *state, const include_search *search) {
    source_file *found = NULL;
    for (size_t i = state->files.count; !found && i-- > 0;) {
        const char *path = state->files.items[i].input.file->path, *slash = strrchr(path, '/');
        found = open_in(state->job, path, slash ? (size_t)(slash - path) + 1 : 0, search);
    }
    return found;
}

static source_file *open_include(preprocessor *state, const include_search *search) {
    if (search->name[0] == '/')
        return open_in(state->job, "", 0, search);
    source_file *found = search->is_quoted ? open_beside_includers(state, search) : NULL;
    FOR_EACH (folder, state->job->options.include_folders)
        found = found ? found : open_in(state->job, *folder, strlen(*folder), search);
    return found || search->is_quoted ? found : open_beside_includers(state, search);
}

source_file *preprocess_find_include(preprocessor *state, const token *first, const token *end,
                                     const char **name) {
    unit *job = state->job;
    *name = NULL;
    if (first == end)
        return NULL;
    bool is_quoted = first->kind == TOKEN_STRING;
    if (!is_quoted && (first->kind != TOKEN_LESS || end[-1].kind != TOKEN_GREATER))
        return NULL;
    const char *spelt = macro_spell(job, first, is_quoted ? first + 1 : end);
    char *path = arena_text(job->memory, spelt + 1, strlen(spelt) - 2);
    for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    *name = path;
    include_search search = {path, {source_written_at(job, first->at)}, is_quoted};
    source_file *found = open_include(state, &search);
    search.ignores_case = true;
    return found || job->desc->read_source ? found : open_include(state, &search);
}

static void include_file(preprocessor *state, const token_list *written, location at) {
    unit *job = state->job;
    bool is_computed = written->count && written->items[0].kind == TOKEN_NAME;
    token_list line = is_computed ? macro_expand_list(state, written, at) : *written;
    const char *name = NULL;
    source_file *file =
        line.count ? preprocess_find_include(state, line.items, line.items + line.count, &name)
                   : NULL;
    if (!name)
        diagnose_fatal(job, at, "expected \"FILE\" or <FILE> after #include");
    if (!file &&
        words_hold(" vk/spirv.h vk/opcode_selector.h vk/khr/cooperative_matrix.h dx/linalg.h ",
                   name))
        diagnose_unsupported(job, line.items[0].at,
                             arena_format(job->memory, "DXC's own header '%s'", name));
    if (!file)
        diagnose_fatal(job, line.items[0].at, "'%s' file not found", name);
    if (state->files.count > LIMIT_INCLUDE_DEPTH)
        diagnose_limit(job, at, "files included in one another", LIMIT_INCLUDE_DEPTH);
    const char *path = tidy_path(job, file->path);
    if (!map_find(&state->included_once, path, strlen(path)))
        enter_file(state, file);
}

static identifier *macro_operand(preprocessor *state, const token_list *line, location at) {
    if (line->count && line->items[0].kind == TOKEN_NAME)
        return line->items[0].name;
    diagnose_error(state->job, line->count ? line->items[0].at : at, "expected a macro name");
    return unit_name(state->job, "");
}

static void undefine(preprocessor *state, const token_list *line, location at) {
    macro_operand(state, line, at)->macro = NULL;
}

// Skips to the "#" of the #elif, #else or #endif that ends this group.
static void skip_group(preprocessor *state) {
    for (size_t depth = 0; LAST(state->files).ahead.kind != TOKEN_END;) {
        open_file before = LAST(state->files);
        token next = take_token(state);
        const token *word = &LAST(state->files).ahead;
        if (next.kind != TOKEN_HASH || !(next.flags & TOKEN_STARTS_LINE) || !line_goes_on(state))
            continue;
        bool closes = token_spells(word, "endif");
        if (depth == 0 && (closes || token_spells(word, "elif") || token_spells(word, "else"))) {
            LAST(state->files) = before;
            return;
        }
        depth += token_spells(word, "if") + token_spells(word, "ifdef") +
                 token_spells(word, "ifndef") - closes;
    }
}

static void open_conditional(preprocessor *state, bool holds, location at) {
    PUSH(state->job->memory, state->conditionals, {at, holds});
    if (!holds)
        skip_group(state);
}

static void open_if(preprocessor *state, const token_list *line, location at) {
    open_conditional(state, condition_holds(state, line, at), at);
}

static void open_ifdef(preprocessor *state, const token_list *line, location at) {
    open_conditional(state, macro_operand(state, line, at)->macro, at);
}

static void open_ifndef(preprocessor *state, const token_list *line, location at) {
    open_conditional(state, !macro_operand(state, line, at)->macro, at);
}

static bool conditional_is_open(preprocessor *state, const char *directive, location at) {
    bool is_open = state->conditionals.count > LAST(state->files).outer_conditionals;
    if (!is_open)
        diagnose_error(state->job, at, "#%s without #if", directive);
    return is_open;
}

// `condition` is NULL for #else.
static void start_alternative(preprocessor *state, const token_list *condition, location at) {
    const char *directive = condition ? "elif" : "else";
    if (!conditional_is_open(state, directive, at))
        return;
    conditional *open = &LAST(state->conditionals);
    if (open->saw_else)
        diagnose_error(state->job, at, "#%s after #else", directive);
    open->saw_else = !condition;
    if (open->was_taken || (condition && !condition_holds(state, condition, at)))
        skip_group(state);
    else
        open->was_taken = true;
}

static void start_else(preprocessor *state, const token_list *line, location at) {
    (void)line;
    start_alternative(state, NULL, at);
}

static void close_conditional(preprocessor *state, const token_list *line, location at) {
    (void)line;
    state->conditionals.count -= conditional_is_open(state, "endif", at);
}

static void raise_error(preprocessor *state, const token_list *line, location at) {
    diagnose_error(state->job, at, "%s",
                   line->count ? macro_spell_list(state->job, line) : "#error");
}

static void raise_warning(preprocessor *state, const token_list *line, location at) {
    diagnose_warning(state->job, at, "#warnings", "%s", macro_spell_list(state->job, line));
}

static void set_line(preprocessor *state, const token_list *written, location at) {
    unit *job = state->job;
    token_list line = macro_expand_list(state, written, at);
    if (line.count == 0 || line.items[0].kind != TOKEN_NUMBER) {
        diagnose_error(job, at, "expected a line number");
        return;
    }
    source_file *file = LAST(state->files).input.file;
    uint32_t end = LAST(*written).at.position - file->base;
    end += (uint32_t)strcspn(file->text + end, "\r\n");
    end += 1 + (file->text[end] == '\r' && file->text[end + 1] == '\n');
    line_mark mark = {file->base + end, (uint32_t)strtoul(line.items[0].text, NULL, 10),
                      source_resolve(job, at.position).path};
    if (line.count > 1 && line.items[1].kind == TOKEN_STRING)
        mark.path = literal_text(job, &line.items[1]);
    PUSH(job->memory, file->marks, mark);
}

// "push", "pop", or one of "ignored", "warning" and "error" with a quoted flag.
static void set_warning_rule(preprocessor *state, const token *words, size_t count) {
    static const char *const verbs[][2] = {
        {"ignored", "no-"}, {"warning", "no-error="}, {"error", "error="}};
    unit *job = state->job;
    uint32_t position = source_written_at(job, words->at);
    if (token_spells(words, "push"))
        PUSH(job->memory, state->saved_warning_rules, job->warning_rules.count);
    if (token_spells(words, "pop") && state->saved_warning_rules.count) {
        size_t kept = state->saved_warning_rules.items[--state->saved_warning_rules.count];
        preprocess_count(state, kept, words->at);
        PUSH(job->memory, job->warning_rules, {position, "everything"});
        FOR_EACH (flag, job->options.warning_flags)
            PUSH(job->memory, job->warning_rules, {position, *flag});
        for (size_t i = 0; i < kept; i++)
            PUSH(job->memory, job->warning_rules, {position, job->warning_rules.items[i].flag});
    }
    if (count < 2 || words[1].kind != TOKEN_STRING)
        return;
    const char *flag = literal_text(job, &words[1]);
    for (size_t i = 0; strncmp(flag, "-W", 2) == 0 && i < COUNT_OF(verbs); i++)
        if (token_spells(words, verbs[i][0]))
            PUSH(job->memory, job->warning_rules,
                 {position, arena_format(job->memory, "%s%s", verbs[i][1], flag + 2)});
}

// Like other compilers, this passes over a pragma that it does not know.
static void obey_pragma(preprocessor *state, const token_list *line, location at) {
    unit *job = state->job;
    const token *words = line->items;
    if (line->count && token_spells(words, "once")) {
        const char *path = tidy_path(job, LAST(state->files).input.file->path);
        map_insert(job->memory, &state->included_once, path, strlen(path));
    } else if (line->count && token_spells(words, "pack_matrix")) {
        if (line->count == 4 &&
            (token_spells(words + 2, "row_major") || token_spells(words + 2, "column_major")))
            state->row_major = token_spells(words + 2, "row_major");
        else
            diagnose_error(job, at, "expected pack_matrix(row_major) or pack_matrix(column_major)");
    } else if (line->count > 2 && token_spells(words + 1, "diagnostic")) {
        set_warning_rule(state, words + 2, line->count - 2);
    }
}

static const struct {
    const char *name;
    void (*obey)(preprocessor *state, const token_list *line, location at);
} directives[] = {
    {"define", macro_define}, {"undef", undefine},         {"include", include_file},
    {"if", open_if},          {"ifdef", open_ifdef},       {"ifndef", open_ifndef},
    {"else", start_else},     {"elif", start_alternative}, {"endif", close_conditional},
    {"error", raise_error},   {"warning", raise_warning},  {"line", set_line},
    {"pragma", obey_pragma},
};

static void obey_directive(preprocessor *state) {
    if (!line_goes_on(state))
        return;
    token name = LAST(state->files).ahead;
    if (name.kind != TOKEN_NUMBER) // cpp writes "# 12" for "#line 12"
        take_token(state);
    token_list line = take_line(state);
    if (name.kind == TOKEN_NUMBER) {
        set_line(state, &line, name.at);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        if (token_spells(&name, directives[i].name)) {
            directives[i].obey(state, &line, name.at);
            return;
        }
    spelling_hint hint = {macro_spell(state->job, &name, &name + 1)};
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        diagnose_offer(&hint, directives[i].name);
    diagnose_error(state->job, name.at, "unknown directive '#%s'%s", hint.typed,
                   diagnose_hint(state->job, &hint));
}

token preprocess_read(preprocessor *state) {
    for (;;) {
        token next = take_token(state);
        if (next.kind == TOKEN_HASH && next.flags & TOKEN_STARTS_LINE) {
            obey_directive(state);
            continue;
        }
        if (next.kind != TOKEN_END)
            return next;
        for (; state->conditionals.count > LAST(state->files).outer_conditionals;
             state->conditionals.count--)
            diagnose_error(state->job, LAST(state->conditionals).at, "#if without #endif");
        if (state->files.count == 1)
            return next;
        state->files.count--;
    }
}

static source_file *predefinitions(unit *job) {
    enum { MESH_NUMBER = 13 };
    const compile_options *options = &job->options;
    unsigned stage = options->stage + (options->stage >= STAGE_MESH ? MESH_NUMBER - STAGE_MESH : 0);
    text_buffer text = {0};
    text_format(job->memory, &text,
                "#define __shale__ 1\n#define __hlsl_dx_compiler 1\n#define __spirv__ 1\n"
                "#define __SPIRV_MAJOR_VERSION__ 1\n#define __SPIRV_MINOR_VERSION__ %u\n"
                "#define __HLSL_VERSION %u\n#define __SHADER_TARGET_STAGE %u\n"
                "#define __SHADER_TARGET_MAJOR %u\n#define __SHADER_TARGET_MINOR %u\n"
                "#define __DXC_VERSION_MAJOR %d\n#define __DXC_VERSION_MINOR %d\n"
                "#define __DXC_VERSION_RELEASE %d\n#define __DXC_VERSION_COMMITS 0\n"
                "#define __SHADER_STAGE_PIXEL 0\n#define __SHADER_STAGE_VERTEX 1\n"
                "#define __SHADER_STAGE_GEOMETRY 2\n#define __SHADER_STAGE_HULL 3\n"
                "#define __SHADER_STAGE_DOMAIN 4\n#define __SHADER_STAGE_COMPUTE 5\n"
                "#define __SHADER_STAGE_LIBRARY 6\n#define __SHADER_STAGE_MESH 13\n"
                "#define __SHADER_STAGE_AMPLIFICATION 14\n"
                // With the one feature, the comma moves 1 into second place.
                "#define __shale_second(a, b, ...) b\n#define __shale_pick(...) "
                "__shale_second(__VA_ARGS__)\n"
                "#define __shale_has_hlsl_vk_buffer_pointer 0, 1\n"
                "#define __has_feature(name) __shale_pick(__shale_has_##name, 0, 0)\n"
                "#define __has_extension(name) __has_feature(name)\n"
                "#define __has_attribute(name) 0\n#define __has_builtin(name) 0\n"
                "#define __has_cpp_attribute(name) 0\n"
                // A module must not depend on when it was compiled.
                "#define __DATE__ \"Jan  1 1970\"\n#define __TIME__ \"00:00:00\"\n"
                "#define __TIMESTAMP__ \"Thu Jan  1 00:00:00 1970\"\n%s%s",
                options->spirv_version >> 8 & 0xFF, options->language, stage, options->model_major,
                options->model_minor, DXC_MAJOR, DXC_MINOR, DXC_RELEASE,
                options->native_16bit ? "#define __HLSL_ENABLE_16_BIT 1\n" : "",
                options->definitions.count ? options->definitions.items : "");
    return source_add(job, "<command line>", text.items, text.count, (location){0});
}

// _Pragma "(" string ")"
static void obey_pragma_operator(preprocessor *state, location at) {
    unit *job = state->job;
    token open = macro_next_expanded(state), quoted = macro_next_expanded(state);
    if (open.kind != TOKEN_OPEN_PAREN || quoted.kind != TOKEN_STRING ||
        macro_next_expanded(state).kind != TOKEN_CLOSE_PAREN)
        diagnose_fatal(job, at, "_Pragma takes a string in parentheses");
    token_list line = {0};
    for (const char *text = literal_text(job, &quoted); *(text += strspn(text, " \t"));) {
        PUSH(job->memory, line, lexer_scan(job, text));
        LAST(line).at = at;
        text += LAST(line).length;
    }
    obey_pragma(state, &line, at);
}

static void deliver(preprocessor *state, token next) {
    unit *job = state->job;
    next.flags |= state->row_major ? TOKEN_ROW_MAJOR : 0;
    if (next.kind == TOKEN_NAME && next.name->keyword)
        next.kind = next.name->keyword;
    if (next.kind == TOKEN_SHIFT_RIGHT) {
        next = (token){TOKEN_GREATER, next.flags | TOKEN_JOINED, 1, next.at, .text = ">"};
        PUSH(job->memory, state->output, next);
        next.flags &= TOKEN_ROW_MAJOR;
    }
    PUSH(job->memory, state->output, next);
}

token_list preprocess_file(unit *job, source_file *main_file) {
    enum { DENSE_TOKEN_BYTES = 2, MOST_RESERVED = 1 << 20 };
    preprocessor state = {job, .row_major = job->options.row_major};
    for (token_kind kind = TOKEN_AUTO; kind < TOKEN_KIND_COUNT; kind++)
        unit_name(job, token_spelling(kind))->keyword = kind;
    unit_name(job, "_Static_assert")->keyword = TOKEN_STATIC_ASSERT;
    unit_name(job, "__decltype")->keyword = TOKEN_DECLTYPE;
    const identifier *pragma_operator = unit_name(job, "_Pragma");
    macro_define_builtins(&state);
    enter_file(&state, main_file);
    enter_file(&state, predefinitions(job));
    RESERVE(job->memory, state.output, MIN(main_file->size / DENSE_TOKEN_BYTES, MOST_RESERVED));
    for (;;) {
        token next = macro_next_expanded(&state);
        if (next.kind == TOKEN_NAME && next.name == pragma_operator)
            obey_pragma_operator(&state, next.at);
        else
            deliver(&state, next);
        if (next.kind == TOKEN_END)
            return state.output;
    }
}
