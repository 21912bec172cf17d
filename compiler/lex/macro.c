// Defining and expanding macros, as in C11 6.10.3, with __VA_OPT__ and GNU's ", ## __VA_ARGS__".
//
// An expansion is pushed on a stack and read again from there. A macro is disabled while its
// expansion is on the stack, and its name, if met then, is marked so that it never expands.
#include "compiler/lex/preprocessor.h"

typedef struct macro_argument {
    token_list raw, expanded;
    bool is_expanded;
} macro_argument;

typedef struct substitution {
    preprocessor *state;
    const macro *definition;
    macro_argument *arguments;
    uint32_t expansion;
    token_list result;
    bool pastes_next, left_is_empty;
} substitution;

void macro_define_builtins(preprocessor *state) {
    static const char *const names[] = {[MACRO_FILE] = "__FILE__",
                                        [MACRO_LINE] = "__LINE__",
                                        [MACRO_COUNTER] = "__COUNTER__",
                                        [MACRO_HAS_INCLUDE] = "__has_include"};
    for (macro_kind kind = MACRO_FILE; kind < COUNT_OF(names); kind++) {
        macro *builtin = NEW(state->job->memory, macro);
        builtin->kind = kind;
        unit_name(state->job, names[kind])->macro = builtin;
    }
}

static int parameter_index(const macro *definition, const token *word) {
    for (size_t i = 0; word->kind == TOKEN_NAME && i < definition->parameters.count; i++)
        if (definition->parameters.items[i] == word->name)
            return (int)i;
    return -1;
}

// parameters = "(" (name ("," name)* "..."? | (name ",")* "...")? ")"
// Returns what follows, or NULL after an error.
static const token *read_parameters(unit *job, macro *definition, const token *next,
                                    const token *end) {
    if (++next != end && next->kind == TOKEN_CLOSE_PAREN)
        return next + 1;
    while (next != end && (next->kind == TOKEN_NAME || next->kind == TOKEN_ELLIPSIS) &&
           parameter_index(definition, next) < 0) {
        if (definition->parameters.count == LIMIT_PARAMETERS)
            diagnose_limit(job, next->at, "parameters", LIMIT_PARAMETERS);
        bool is_named = next->kind == TOKEN_NAME;
        PUSH(job->memory, definition->parameters,
             is_named ? next->name : unit_name(job, "__VA_ARGS__"));
        next += is_named;
        definition->is_variadic = next != end && next->kind == TOKEN_ELLIPSIS;
        next += definition->is_variadic;
        if (next != end && next->kind == TOKEN_CLOSE_PAREN)
            return next + 1;
        if (next == end || next->kind != TOKEN_COMMA || definition->is_variadic)
            break;
        next++;
    }
    diagnose_error(job, (next == end ? end - 1 : next)->at,
                   "expected distinct parameter names, then ')'");
    return NULL;
}

static bool body_is_valid(unit *job, const macro *definition) {
    const token *first = definition->body.items;
    for (size_t i = 0, count = definition->body.count; i < count; i++) {
        if (first[i].kind == TOKEN_PASTE && (i == 0 || i + 1 == count)) {
            diagnose_error(job, first[i].at, "'##' cannot be at either end of a macro");
            return false;
        }
        if (first[i].kind == TOKEN_HASH && definition->kind == MACRO_FUNCTION &&
            (i + 1 == count || parameter_index(definition, &first[i + 1]) < 0)) {
            diagnose_error(job, first[i].at, "'#' is not followed by a macro parameter");
            return false;
        }
    }
    return true;
}

const char *macro_spell(unit *job, const token *first, const token *end) {
    text_buffer text = {0};
    for (const token *word = first; word != end; word++) {
        if (word != first && word->flags & TOKEN_AFTER_SPACE)
            text_append(job->memory, &text, " ", 1);
        text_append(job->memory, &text, token_text(word), word->length);
    }
    return text.count ? text.items : "";
}

const char *macro_spell_list(unit *job, const token_list *list) {
    return list->count ? macro_spell(job, list->items, list->items + list->count) : "";
}

void macro_define(preprocessor *state, const token_list *line, location directive) {
    unit *job = state->job;
    if (line->count == 0 || line->items[0].kind != TOKEN_NAME) {
        diagnose_error(job, line->count ? line->items[0].at : directive, "expected a macro name");
        return;
    }
    const token *name = line->items, *next = name + 1, *end = name + line->count;
    macro *definition = NEW(job->memory, macro);
    definition->at = name->at;
    if (next != end && next->kind == TOKEN_OPEN_PAREN && !(next->flags & TOKEN_AFTER_SPACE)) {
        definition->kind = MACRO_FUNCTION;
        next = read_parameters(job, definition, next, end);
        if (!next)
            return;
    }
    definition->body = (token_list){(token *)next, (size_t)(end - next)};
    if (!body_is_valid(job, definition))
        return;
    const macro *old = name->name->macro;
    if (old &&
        (old->kind != definition->kind || strcmp(macro_spell_list(job, &old->body),
                                                 macro_spell_list(job, &definition->body)) != 0)) {
        diagnose_warning(job, name->at, "macro-redefined", "'%s' macro redefined",
                         name->name->text);
        diagnose_note(job, old->at, "previous definition is here");
    }
    name->name->macro = definition;
}

static void push_pending(preprocessor *state, const token_list *tokens, macro *source,
                         bool is_sealed) {
    const token *end = tokens->count ? tokens->items + tokens->count : tokens->items;
    PUSH(state->job->memory, state->pending, {tokens->items, end, source, is_sealed});
    if (source)
        source->is_expanding = true;
}

// Drops the expansions that have been read. Returns NULL if the file is next.
static pending_tokens *current_pending(preprocessor *state) {
    for (; state->pending.count; state->pending.count--) {
        pending_tokens *top = &LAST(state->pending);
        if (top->next != top->end || top->is_sealed)
            return top;
        if (top->source)
            top->source->is_expanding = false;
    }
    return NULL;
}

static token next_unexpanded(preprocessor *state) {
    pending_tokens *top = current_pending(state);
    token next = !top ? preprocess_read(state) : top->next == top->end ? (token){0} : *top->next++;
    if (next.kind == TOKEN_NAME && next.name->macro && next.name->macro->is_expanding)
        next.flags |= TOKEN_NEVER_EXPANDS;
    return next;
}

static bool parenthesis_follows(preprocessor *state) {
    const pending_tokens *top = current_pending(state);
    if (!top)
        return state->files.count && LAST(state->files).ahead.kind == TOKEN_OPEN_PAREN;
    return top->next != top->end && top->next->kind == TOKEN_OPEN_PAREN;
}

// Returns NULL after an error.
static macro_argument *read_arguments(preprocessor *state, const token *name,
                                      const macro *definition) {
    unit *job = state->job;
    size_t wanted = definition->parameters.count, given = 1, depth = 0;
    macro_argument *arguments = NEW_ARRAY(job->memory, macro_argument, wanted + 1);
    next_unexpanded(state);
    for (token next; next = next_unexpanded(state), depth || next.kind != TOKEN_CLOSE_PAREN;) {
        if (next.kind == TOKEN_END) {
            diagnose_error(job, name->at, "the arguments of macro '%s' have no closing ')'",
                           name->name->text);
            return NULL;
        }
        depth += (next.kind == TOKEN_OPEN_PAREN) - (next.kind == TOKEN_CLOSE_PAREN);
        preprocess_count(state, 1, name->at);
        if (next.kind == TOKEN_COMMA && !depth && !(definition->is_variadic && given == wanted))
            given++;
        else
            PUSH(job->memory, arguments[MIN(given - 1, wanted)].raw, next);
    }
    if (wanted == 0 && given == 1 && arguments[0].raw.count == 0)
        given = 0;
    if (given == wanted || (definition->is_variadic && given == wanted - 1))
        return arguments;
    diagnose_error(job, name->at, "macro '%s' takes %zu argument%s, not %zu", name->name->text,
                   wanted, wanted == 1 ? "" : "s", given);
    diagnose_note(job, definition->at, "macro '%s' is defined here", name->name->text);
    return NULL;
}

static token quote(unit *job, const char *text, location at) {
    text_buffer quoted = {0};
    text_append(job->memory, &quoted, "\"", 1);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            text_append(job->memory, &quoted, "\\", 1);
        text_append(job->memory, &quoted, text, 1);
    }
    text_append(job->memory, &quoted, "\"", 1);
    return (token){TOKEN_STRING, 0, (uint32_t)quoted.count, at, .text = quoted.items};
}

// Text that is more than one token stays as two, as shaders written for FXC expect of "a##.b".
static bool paste(preprocessor *state, token *left, const token *right) {
    preprocess_count(state, (left->length + right->length) / sizeof(token), left->at);
    const char *text = arena_format(state->job->memory, "%.*s%.*s", (int)left->length,
                                    token_text(left), (int)right->length, token_text(right));
    token pasted = lexer_scan(state->job, text);
    if (text[pasted.length])
        return false;
    pasted.flags = left->flags & TOKEN_AFTER_SPACE;
    pasted.at = left->at;
    *left = pasted;
    return true;
}

// Appends what `replaced`, a token of the macro's body, becomes.
static void append(substitution *work, const token *replaced, const token *tokens, size_t count) {
    preprocess_count(work->state, count + 1, (location){replaced->at.position, work->expansion});
    bool pastes = work->pastes_next && !work->left_is_empty;
    for (size_t i = 0; i < count; i++) {
        token next = tokens[i];
        if (i == 0)
            next.flags = (next.flags & ~TOKEN_AFTER_SPACE) | (replaced->flags & TOKEN_AFTER_SPACE);
        if (i > 0 || !pastes || !paste(work->state, &LAST(work->result), &next))
            PUSH(work->state->job->memory, work->result, next);
    }
    work->left_is_empty = count == 0 && !pastes;
    work->pastes_next = false;
}

static void append_argument(substitution *work, const token *word, int index, bool is_pasted) {
    macro_argument *argument = &work->arguments[index];
    bool is_rest =
        work->definition->is_variadic && (size_t)index + 1 == work->definition->parameters.count;
    if (is_rest && argument->raw.count == 0 && work->pastes_next && !work->left_is_empty &&
        LAST(work->result).kind == TOKEN_COMMA) {
        work->result.count--;
        work->left_is_empty = true;
    }
    if (!is_pasted && !argument->is_expanded) {
        argument->expanded = macro_expand_list(work->state, &argument->raw, word->at);
        argument->is_expanded = true;
    }
    const token_list *tokens = is_pasted ? &argument->raw : &argument->expanded;
    append(work, word, tokens->items, tokens->count);
}

// Returns the ")" of "__VA_OPT__(...)", if that is what starts at `word`.
static const token *optional_part_end(const macro *definition, const token *word,
                                      const token *end) {
    if (!definition->is_variadic || !token_spells(word, "__VA_OPT__"))
        return NULL;
    for (int depth = 0; ++word != end;) {
        depth += (word->kind == TOKEN_OPEN_PAREN) - (word->kind == TOKEN_CLOSE_PAREN);
        if (depth <= 0)
            return depth == 0 && word->kind == TOKEN_CLOSE_PAREN ? word : NULL;
    }
    return NULL;
}

static void substitute(substitution *work) {
    const macro *definition = work->definition;
    unit *job = work->state->job;
    const token *end = definition->body.items + definition->body.count, *optional_end = NULL;
    for (const token *word = definition->body.items; word != end; word++) {
        token own = *word;
        own.at.expansion = work->expansion;
        int index = parameter_index(definition, word);
        if (word == optional_end) {
            optional_end = NULL;
        } else if (!optional_end && (optional_end = optional_part_end(definition, word, end))) {
            bool has_rest = work->arguments[definition->parameters.count - 1].raw.count;
            word = has_rest ? word + 1 : optional_end - 1;
        } else if (word->kind == TOKEN_PASTE) {
            work->pastes_next = true;
        } else if (word->kind == TOKEN_HASH && definition->kind == MACRO_FUNCTION) {
            const token_list *raw = &work->arguments[parameter_index(definition, ++word)].raw;
            token quoted = quote(job, macro_spell_list(job, raw), own.at);
            preprocess_count(work->state, quoted.length / sizeof(token), own.at);
            append(work, &own, &quoted, 1);
        } else if (index >= 0) {
            bool precedes_paste = word + 1 != end && word[1].kind == TOKEN_PASTE;
            append_argument(work, &own, index, work->pastes_next || precedes_paste);
        } else {
            append(work, word, &own, 1);
        }
    }
}

static token expand_builtin(preprocessor *state, const token *name) {
    unit *job = state->job;
    macro_kind kind = name->name->macro->kind;
    source_point point = source_resolve(job, source_written_at(job, name->at));
    token result = quote(job, point.path, name->at);
    if (kind != MACRO_FILE)
        result = lexer_scan(job, arena_format(job->memory, "%u",
                                              kind == MACRO_LINE ? point.line : state->counter++));
    result.flags = name->flags;
    result.at = name->at;
    return result;
}

static void expand(preprocessor *state, const token *name, macro *definition) {
    substitution work = {state, definition, .left_is_empty = true};
    if (definition->kind == MACRO_FUNCTION &&
        !(work.arguments = read_arguments(state, name, definition)))
        return;
    preprocess_count(state, 1, name->at);
    PUSH(state->job->memory, state->job->expansions, {name->name, name->at});
    work.expansion = (uint32_t)state->job->expansions.count;
    substitute(&work);
    if (work.result.count) {
        token *first = work.result.items;
        first->flags = (first->flags & ~TOKEN_AFTER_SPACE) | (name->flags & TOKEN_AFTER_SPACE);
    }
    push_pending(state, &work.result, definition, false);
}

// In #if, the operand of "defined" is not expanded, even where a macro produced the "defined".
static token evaluate_defined(preprocessor *state, location at) {
    token operand = next_unexpanded(state);
    bool has_parentheses = operand.kind == TOKEN_OPEN_PAREN;
    if (has_parentheses)
        operand = next_unexpanded(state);
    if (operand.kind != TOKEN_NAME ||
        (has_parentheses && next_unexpanded(state).kind != TOKEN_CLOSE_PAREN))
        diagnose_error(state->job, at, "expected 'defined(NAME)' or 'defined NAME'");
    bool is_defined = operand.kind == TOKEN_NAME && operand.name->macro;
    return (token){TOKEN_NUMBER, 0, 1, at, .text = is_defined ? "1" : "0"};
}

token macro_next_expanded(preprocessor *state) {
    for (;;) {
        token next = next_unexpanded(state);
        if (state->in_condition && token_spells(&next, "defined"))
            return evaluate_defined(state, next.at);
        macro *definition = next.kind == TOKEN_NAME ? next.name->macro : NULL;
        if (!definition || next.flags & TOKEN_NEVER_EXPANDS ||
            definition->kind == MACRO_HAS_INCLUDE ||
            (definition->kind == MACRO_FUNCTION && !parenthesis_follows(state)))
            return next;
        if (definition->kind > MACRO_FUNCTION)
            return expand_builtin(state, &next);
        expand(state, &next, definition);
    }
}

token_list macro_expand_list(preprocessor *state, const token_list *tokens, location at) {
    if (++state->depth > LIMIT_NESTING)
        diagnose_limit(state->job, at, "macro arguments inside one another", LIMIT_NESTING);
    push_pending(state, tokens, NULL, true);
    token_list result = {0};
    for (token next; (next = macro_next_expanded(state)).kind != TOKEN_END;)
        PUSH(state->job->memory, result, next);
    state->pending.count--;
    state->depth--;
    return result;
}
