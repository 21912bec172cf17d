// Emits the module, and again while the origins of resources are still changing.
#include "compiler/emit/emit.h"

enum { MAX_PASSES = 64 };

static spv_words emit_once(unit *job, const ast_program *program, origin_state *origins) {
    arena *memory = job->memory;
    emitter out = {job, memory, &job->options, program, origins, {memory}};
    out.globals = NEW_ARRAY(memory, lvalue, program->globals.count);
    out.initializers = NEW_ARRAY(memory, uint32_t, program->globals.count);
    spv_capability(&out.module, SpvCapabilityShader);
    spv_write(&out.module, &out.module.sections[SECTION_ENTRY], SpvOpMemoryModel,
              WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    resource_collect(&out);
    binding_assign(&out);
    stage_emit_entry(&out);
    if (out.unassigned_at.position && !origins->is_stale)
        diagnose_error(job, out.unassigned_at,
                       "this resource is used, but no global is ever assigned to it");
    diagnose_stop_on_errors(job);
    spv_write(&out.module, &out.module.sections[SECTION_STRINGS], SpvOpSource,
              WORDS(SpvSourceLanguageHLSL,
                    job->options.model_major * 100 + job->options.model_minor * 10));
    return spv_finish(&out.module, job->options.spirv_version);
}

spv_words emit_program(unit *job, const ast_program *program) {
    origin_state origins = {0};
    while (++origins.pass <= MAX_PASSES) {
        origins.is_stale = false;
        spv_words words = emit_once(job, program, &origins);
        if (!origins.is_stale)
            return words;
    }
    diagnose_limit(job, program->entry->result.at, "passes to find where resources come from",
                   MAX_PASSES);
}
