// Emits the module, and again whenever a pass learns what it should have known at its start.
#include "compiler/emit/emit.h"

#include "compiler/tree/constant.h"

enum { MAX_PASSES = 64 };

void emit_ask_to_specialize(emitter *out) {
    if (out->specializes)
        return;
    out->origins->wants_specializing = out->origins->is_stale = true;
    out->job->muted = 1;
}

const ast_expr *emit_known(emitter *out, const ast_expr *node) {
    if (node->kind == EXPR_CONSTANT)
        return node;
    return out->specializes ? evaluate_in_program(out->job, node, out->now->known) : NULL;
}

const ast_expr *emit_if_known(emitter *out, const ast_expr *node) {
    const ast_expr *known = emit_known(out, node);
    if (known && evaluate_has_effects(node))
        emit_expression(out, node);
    return known;
}

// Reading from a resource that was never assigned is like reading any such variable.
static void report_unassigned(emitter *out) {
    if (out->origins->is_stale || !(out->unassigned_read.position || out->unassigned_use.position))
        return;
    emit_ask_to_specialize(out);
    if (out->unassigned_use.position)
        diagnose_error(out->job, out->unassigned_use,
                       "this resource is used, but no global is ever assigned to it");
    else
        diagnose_warning(out->job, out->unassigned_read, "uninitialized",
                         "this reads zeros, since no global is ever assigned to the resource");
}

static spv_words emit_once(unit *job, const ast_program *program, origin_state *origins) {
    arena *memory = job->memory;
    emitter out = {job, memory, &job->options, program, origins, {memory, job->paths.items[0]}};
    out.specializes = origins->wants_specializing;
    out.globals = NEW_ARRAY(memory, lvalue, program->globals.count);
    out.initializers = NEW_ARRAY(memory, uint32_t, program->globals.count);
    spv_capability(&out.module, SpvCapabilityShader);
    spv_write(&out.module, &out.module.sections[SECTION_ENTRY], SpvOpMemoryModel,
              WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    resource_collect(&out);
    binding_assign(&out);
    stage_emit_entry(&out);
    report_unassigned(&out);
    job->muted = 0;
    diagnose_stop_on_errors(job);
    spv_write(&out.module, &out.module.sections[SECTION_STRINGS], SpvOpSource,
              WORDS(SpvSourceLanguageHLSL,
                    job->options.model_major * 100 + job->options.model_minor * 10));
    return spv_finish(&out.module, job->options.spirv_version);
}

spv_words emit_program(unit *job, const ast_program *program) {
    origin_state origins = {0};
    while (++origins.pass <= MAX_PASSES) {
        bool was_specialized = origins.wants_specializing;
        origins.is_stale = false;
        spv_words words = emit_once(job, program, &origins);
        if (origins.wants_specializing != was_specialized)
            origins.cells = (map){0}; // they hold origins from branches that may now be left out
        if (!origins.is_stale)
            return words;
    }
    diagnose_limit(job, program->entry->result.at, "passes to find where resources come from",
                   MAX_PASSES);
}
