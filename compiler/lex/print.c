// Writes preprocessed tokens as text, for -P. Compiling that text gives the same module, and
// errors at the same lines.
#include "compiler/lex/token.h"

enum { MAX_BLANK_LINES = 8 };

typedef struct printer {
    unit *job;
    text_buffer text;
    const char *path;
    uint32_t line;
    bool row_major;
} printer;

static void append(printer *output, const char *text) {
    text_append(output->job->memory, &output->text, text, strlen(text));
}

// Returns true if a new line was started.
static bool move_to(printer *output, source_point point) {
    if (point.path == output->path && point.line == output->line)
        return false;
    if (point.path != output->path || point.line - output->line > MAX_BLANK_LINES) {
        text_format(output->job->memory, &output->text, "%s#line %u \"",
                    output->text.count ? "\n" : "", point.line);
        for (const char *letter = point.path; *letter; letter++)
            text_format(output->job->memory, &output->text, strchr("\\\"", *letter) ? "\\%c" : "%c",
                        *letter);
        append(output, "\"\n");
        output->path = point.path;
        output->line = point.line;
    }
    for (; output->line < point.line; output->line++)
        append(output, "\n");
    text_append(output->job->memory, &output->text, point.line_text,
                strspn(point.line_text, " \t"));
    return true;
}

// Macros can bring together tokens that would read as one.
static bool would_merge(unit *job, const token *left, const token *right) {
    if (left->flags & TOKEN_JOINED || left->at.position + left->length == right->at.position)
        return false;
    const char *text = arena_format(job->memory, "%.*s%.*s", (int)left->length, token_text(left),
                                    (int)right->length, token_text(right));
    return lexer_scan(job, text).length != left->length || left->kind == TOKEN_SLASH;
}

const char *preprocess_print(unit *job, const token_list *tokens) {
    printer output = {job, .row_major = job->options.row_major};
    for (const token *next = tokens->items; next->kind != TOKEN_END; next++) {
        if (output.row_major != !!(next->flags & TOKEN_ROW_MAJOR)) {
            output.row_major = !output.row_major;
            text_format(job->memory, &output.text, "\n#pragma pack_matrix(%s_major)",
                        output.row_major ? "row" : "column");
            output.path = NULL;
        }
        if (!move_to(&output, source_resolve(job, source_written_at(job, next->at))) &&
            (next->flags & TOKEN_AFTER_SPACE || would_merge(job, next - 1, next)))
            append(&output, " ");
        text_append(job->memory, &output.text, token_text(next), next->length);
    }
    append(&output, "\n");
    return output.text.items;
}
