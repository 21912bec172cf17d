// Every row of the table of intrinsics must be called by a shader that the other files run.
#include "execute.h"

#include "compiler/front/front.h"
#include "compiler/tree/intrinsic.h"

struct coverage {
    arena *memory;
    map rows;
};

static void visit_statement(coverage *seen, const ast_stmt *statement);

static void visit_expression(coverage *seen, const ast_expr *node) {
    if (!node)
        return;
    if (node->kind == EXPR_INTRINSIC)
        map_insert(seen->memory, &seen->rows, &node->intrinsic->row, sizeof(void *));
    if (node->kind == EXPR_CALL)
        visit_statement(seen, node->function->body);
    for (size_t i = 0; i < node->count; i++)
        visit_expression(seen, node->operands[i]);
}

static void visit_statement(coverage *seen, const ast_stmt *statement) {
    if (!statement)
        return;
    visit_expression(seen, statement->value);
    visit_expression(seen, statement->variable ? statement->variable->initializer : NULL);
    visit_statement(seen, statement->body);
    visit_statement(seen, statement->otherwise);
    FOR_EACH (child, statement->children)
        visit_statement(seen, *child);
}

void cover_shader(coverage *seen, const char *profile, shader_text shader) {
    if (!shader.hlsl)
        return;
    const char *words[] = {"-T", profile, "-enable-16bit-types"};
    unit job = {seen->memory, &(shale_compile_desc){"a.hlsl", shader.hlsl}};
    options_read(job.memory, words, COUNT_OF(words), &job.options);
    token_list tokens = preprocess_file(&job, source_open_main(&job, "a.hlsl"));
    const ast_program *program = front_parse(&job, &tokens);
    diagnose_stop_on_errors(&job);
    visit_statement(seen, program->entry->body);
    visit_statement(seen, program->patch_function ? program->patch_function->body : NULL);
}

void cover_snippets(coverage *seen, const snippet *tests, size_t count) {
    for (size_t i = 0; i < count; i++)
        cover_shader(seen, "cs_6_8", snippet_shader(seen->memory, tests[i]));
}

static void cover_all(void *seen) {
    cover_bindless(seen);
    cover_intrinsics(seen);
    cover_rays(seen);
    cover_resources(seen);
    cover_stages(seen);
}

// `select` is checked into an operator, and the others are refused: diagnostics.c has them.
static bool never_reaches_a_module(const intrinsic_row *row) {
    return strstr(row->signature, " select(") ||
           (strstr(row->signature, " GatherCmp") && row->codes[0] != 0);
}

// No pipeline has these stages, so mesh.c reads their modules instead.
static bool cannot_run(const intrinsic_row *row) {
    return row->lower == LOWER_mesh_counts || row->lower == LOWER_dispatch_mesh;
}

Test(execute, every_intrinsic_is_executed) {
    failure on_failure;
    arena memory = {.on_failure = &on_failure};
    coverage seen = {&memory};
    shale_error error;
    cr_assert_eq(attempt(&on_failure, &error, cover_all, &seen), SHALE_OK, "%s", error.message);
    for (const intrinsic_row *row = intrinsic_rows; row->signature; row++)
        cr_expect(map_find(&seen.rows, &row, sizeof(void *)) || never_reaches_a_module(row) ||
                      cannot_run(row),
                  "no test executes '%s'", row->signature);
    arena_free(&memory);
}
