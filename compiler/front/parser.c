// The parser's cursor, its recovery from syntax errors, and the search for the entry point.
#include "compiler/front/parser.h"

#include "compiler/front/builtin.h"
#include "compiler/front/check.h"
#include "compiler/front/front.h"
#include "compiler/front/lacking.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"

const token *parser_peek(const parser *front, size_t ahead) {
    if (front->now.is_panicking)
        return &front->end;
    const token *next = &front->tokens[front->now.next];
    for (; ahead && next->kind != TOKEN_END; ahead--)
        next++;
    return next;
}

const token *parser_advance(parser *front) {
    const token *next = parser_peek(front, 0);
    front->now.next += next->kind != TOKEN_END;
    if (++front->tokens_read > LIMIT_PARSED_TOKENS)
        diagnose_limit(front->job, next->at, "tokens, with templates instantiated",
                       LIMIT_PARSED_TOKENS);
    if (front->job->memory->reserved > LIMIT_MEMORY_BYTES)
        diagnose_limit(front->job, next->at, "bytes of compiler memory", LIMIT_MEMORY_BYTES);
    return next;
}

bool parser_accept(parser *front, token_kind kind) {
    if (!parser_at(front, kind))
        return false;
    parser_advance(front);
    return true;
}

// Syntax errors are reported even in a template's pattern, where other errors are muted.
static void report_syntax(parser *front, location at, const char *message) {
    unsigned muted = front->job->muted;
    front->job->muted = 0;
    diagnose_error(front->job, at, "%s", message);
    front->job->muted = muted;
}

void parser_complain(parser *front, const char *wanted) {
    if (front->now.is_panicking)
        return;
    const token *next = parser_peek(front, 0);
    if (next->kind == TOKEN_STRAY && strchr("\"'", next->text[0]))
        report_syntax(front, next->at, "missing closing quote");
    else
        report_syntax(front, next->at,
                      arena_format(front->job->memory, "expected %s before %s", wanted,
                                   token_describe(front->job, next)));
    front->now.is_panicking = true;
}

void parser_expect(parser *front, token_kind kind) {
    if (parser_accept(front, kind) || front->now.is_panicking)
        return;
    const token *next = parser_peek(front, 0);
    bool ends_line = next->flags & TOKEN_STARTS_LINE || next->kind == TOKEN_CLOSE_BRACE;
    if (kind != TOKEN_SEMICOLON || !ends_line || front->now.next == 0) {
        parser_complain(front, arena_format(front->job->memory, "'%s'", token_spelling(kind)));
        return;
    }
    location after = next[-1].at;
    if (!after.expansion)
        after.position += next[-1].length;
    report_syntax(front, after, "expected ';'"); // and go on as if it were there
}

identifier *parser_expect_name(parser *front) {
    if (parser_at(front, TOKEN_NAME))
        return parser_advance(front)->name;
    parser_complain(front, "a name");
    return unit_name(front->job, "");
}

ast_expr *parser_error(parser *front, location at, const char *format, ...) {
    front->job->last_was_shown = false;
    if (!front->now.is_panicking) {
        va_list arguments;
        va_start(arguments, format);
        diagnose_error(front->job, at, "%s", arena_vformat(front->job->memory, format, arguments));
        va_end(arguments);
    }
    return check_failed(front);
}

static int bracket_step(token_kind kind) {
    return (kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET || kind == TOKEN_OPEN_BRACE) -
           (kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET || kind == TOKEN_CLOSE_BRACE);
}

// Skips from an opening bracket to just after its partner.
void parser_skip_brackets(parser *front) {
    const token *open = parser_advance(front);
    token_kind close = token_partner(open->kind);
    for (size_t depth = 1; depth;) {
        if (parser_at(front, TOKEN_END)) {
            parser_expect(front, close);
            return;
        }
        token_kind kind = parser_advance(front)->kind;
        depth += (kind == open->kind) - (kind == close);
    }
}

// Skips to just after the ";" or the braces that end a statement or declaration.
void parser_skip_declaration(parser *front) {
    bool in_for = parser_at(front, TOKEN_FOR);
    for (int depth = 0; !parser_at(front, TOKEN_END) && !parser_at(front, TOKEN_CLOSE_BRACE);) {
        if (parser_at(front, TOKEN_OPEN_BRACE)) {
            parser_skip_brackets(front);
            if (parser_accept(front, TOKEN_SEMICOLON) ||
                !(parser_at(front, TOKEN_ELSE) || parser_at(front, TOKEN_COMMA)))
                return;
        }
        token_kind kind = parser_advance(front)->kind;
        depth += bracket_step(kind);
        if (kind == TOKEN_SEMICOLON && !(in_for && depth > 0) && !parser_at(front, TOKEN_ELSE))
            return;
    }
}

void parser_recover(parser *front, size_t start) {
    if (!front->now.is_panicking || (front->now.function && front->now.function->lacking))
        return;
    if (front->tokens[front->now.next].kind == TOKEN_END)
        diagnose_stop_on_errors(front->job);
    size_t failed_at = front->now.next;
    front->now.is_panicking = front->now.in_template_arguments = false;
    front->now.next = start;
    do {
        size_t before = front->now.next;
        parser_skip_declaration(front);
        if (front->now.next == before)
            parser_advance(front);
    } while (front->now.next < failed_at && !parser_at(front, TOKEN_END));
}

// After a syntax error in what precedes a list of declarations, so that those are still declared.
void parser_resume_at_brace(parser *front) {
    const token *next = &front->tokens[front->now.next];
    while (next->kind != TOKEN_OPEN_BRACE && next->kind != TOKEN_SEMICOLON &&
           next->kind != TOKEN_END)
        next++;
    if (next->kind != TOKEN_OPEN_BRACE)
        return;
    front->now.next = (size_t)(next - front->tokens);
    front->now.is_panicking = false;
}

// Instances are parsed inside one another, and so get more room.
void parser_enter(parser *front) {
    enum { TEMPLATE_NESTING = 4 * LIMIT_NESTING };
    if (++front->depth > (front->template_depth ? TEMPLATE_NESTING : LIMIT_NESTING))
        diagnose_limit(front->job, parser_here(front), "levels of nesting", LIMIT_NESTING);
}

void parser_leave(parser *front) {
    front->depth--;
}

parser_place parser_detour(parser *front, size_t start, name_scope *scope) {
    parser_place saved = front->now;
    front->now = (parser_place){.next = start, .scope = scope};
    return saved;
}

// The name may be qualified, as in "effects::blur".
static const ast_function *find_defined(parser *front, const char *name, location at,
                                        bool is_entry) {
    unit *job = front->job;
    const char *role = is_entry ? "entry point" : "patch constant function";
    name_scope *scope = front->global;
    const char *last = name;
    for (const char *colons; (colons = strstr(last, "::")); last = colons + 2) {
        const name_symbol *outer = scope_find_own(scope, unit_intern(job, last, colons - last));
        scope = outer && outer->inner ? outer->inner : scope;
    }
    const name_symbol *symbol = scope_find_member(front, scope, unit_name(job, last));
    const ast_function *found = NULL;
    for (; symbol; symbol = symbol->next_overload) {
        if (!symbol->function || !symbol->function->body)
            continue;
        if (found && !is_entry)
            diagnose_unsupported(job, at, "an overloaded patch constant function");
        if (found) {
            diagnose_error(job, found->result.at, "%s '%s' is overloaded", role, name);
            diagnose_note(job, symbol->at, "another definition is here");
        }
        found = symbol->function;
    }
    if (found && found->lacking)
        diagnose_unsupported(job, found->lacking_at, found->lacking);
    if (!found)
        diagnose_error(job, at, "%s '%s' is not defined%s", role, name,
                       scope_hint(front, scope, unit_name(job, last)));
    return found;
}

static void check_mesh_parameters(unit *job, const ast_function *entry) {
    FOR_EACH (parameter, entry->parameters)
        if ((*parameter)->modifiers & MODIFIER_MESH && job->options.stage != STAGE_MESH)
            diagnose_fatal(
                job, (*parameter)->at,
                "only a mesh shader has 'vertices', 'indices', 'primitives' or 'payload'");
}

// FXC gathered these in a constant buffer. To DXC they are inputs like any other.
static void check_uniform_parameters(unit *job, const ast_function *entry) {
    FOR_EACH (parameter, entry->parameters)
        if ((*parameter)->modifiers & MODIFIER_UNIFORM && !(*parameter)->semantic &&
            type_innermost((*parameter)->type)->kind != TYPE_STRUCT)
            diagnose_error(job, (*parameter)->at,
                           "as in DXC, an entry point cannot have a uniform parameter: make it a "
                           "global, or give it a semantic");
}

const ast_program *front_parse(unit *job, const token_list *tokens) {
    parser *front = NEW(job->memory, parser);
    *front = (parser){job, NEW(job->memory, ast_program), tokens->items, LAST(*tokens)};
    front->global = front->now.scope = scope_create(front, SCOPE_NAMESPACE, NULL);
    braces_check(job, tokens);
    builtin_prepare(front);
    parse_declarations(front, TOKEN_END);
    diagnose_stop_on_errors(job);

    ast_program *program = front->program;
    program->loose_data = front->loose_data;
    program->has_precise |= job->options.all_precise;
    program->entry = find_defined(front, job->options.entry, (location){0}, true);
    diagnose_stop_on_errors(job);
    check_uniform_parameters(job, program->entry);
    check_mesh_parameters(job, program->entry);
    const ast_attribute *patch =
        attribute_find(program->entry->result.attributes, ATTRIBUTE_PATCH_FUNCTION);
    if (patch && job->options.stage == STAGE_HULL)
        program->patch_function = find_defined(front, patch->text, patch->at, false);
    return program;
}
