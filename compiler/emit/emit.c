// The module as a whole.
#include "compiler/emit/emit.h"

#include "compiler/emit/binding.h"
#include "compiler/emit/lvalue.h"
#include "compiler/emit/stage.h"

spv_words emit_program(unit *job, const legal_program *legal) {
    arena *memory = job->memory;
    const ast_program *program = &legal->tree;
    emitter out = {job, memory, &job->options, legal, program, {memory, job->paths.items[0]}};
    out.globals = NEW_ARRAY(memory, lvalue, program->globals.count);
    out.initializers = NEW_ARRAY(memory, uint32_t, program->globals.count);
    spv_capability(&out.module, SpvCapabilityShader);
    spv_write(&out.module, &out.module.sections[SECTION_ENTRY], SpvOpMemoryModel,
              WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    resource_collect(&out);
    binding_assign(&out);
    stage_emit_entry(&out);
    binding_assign_heaps(&out);
    diagnose_stop_on_errors(job);
    spv_write(&out.module, &out.module.sections[SECTION_STRINGS], SpvOpSource,
              WORDS(SpvSourceLanguageHLSL,
                    job->options.model_major * 100 + job->options.model_minor * 10));
    return spv_finish(&out.module, job->options.spirv_version);
}
