// The way from SPIR-V to bytecode. run_passes() lists the passes.
#include "interp/creation.h"

#include "base/float_mode.h"
#include "base/stack.h"
#include "interp/debug/shadows.h"
#include "interp/exec/dump.h"
#include "interp/exec/native/runs.h"
#include "interp/exec/verify.h"
#include "interp/exec/workgroups.h"
#include "interp/spirv/lower.h"
#include "interp/spirv/module.h"
#include "interp/spirv/names.h"

#include <stdlib.h>

// Unrolled iterations are not counted, which would show under a small limit.
enum { LEAST_LOOP_LIMIT_TO_UNROLL = 1 << 20 };

// The passes recurse, by about 1 KiB for each level of a shader's nesting, or several times that
// with sanitizers. A program may create pipelines on a thread whose stack is small.
enum { MOST_NESTING_ON_CALLERS_STACK = 32, OWN_STACK_BYTES = 8 << 20 };

#if defined(SHALE_SANITIZED)
enum { ALWAYS_VERIFIES = true };
#else
enum { ALWAYS_VERIFIES = false };
#endif

// What a pass leaves.
typedef enum product { CODE, GRAPH, STEPS, STEPS_WITH_REGISTERS, BYTECODE } product;

typedef struct creation {
    const program_desc *desc;
    front_end *lower;
    program *shader;
    arena scratch;
    shale_error *error;
    shale_status status;
    ir_code *code;
    ir_graph graph;
    assembler steps;
    text_buffer dump; // used again for each pass
} creation;

static bool input_is_scalar(void *context, port input) {
    const creation *job = context;
    if (input.kind == PORT_SYSTEM && input.id == SYSTEM_LANE)
        return false;
    if (input.kind == PORT_BUILTIN && input.id == SpvBuiltInNumWorkgroups)
        return true;
    const spirv_module *module = job->desc->module;
    if (module && has_workgroups(spirv_reflection(module)->entry_points[job->desc->entry].stage) &&
        (input.kind == PORT_SYSTEM || input.id == SpvBuiltInDrawIndex))
        return input.id != SYSTEM_OUTPUT_OFFSET || groups_in_batch(&job->shader->info.facts) == 1;
    if (input.kind == PORT_BUILTIN && input.id == SpvBuiltInWorkgroupId)
        return groups_in_batch(&job->shader->info.facts) == 1;
    return job->desc->input_is_scalar && job->desc->input_is_scalar(job->desc->context, input);
}

static uint32_t input_upper_bound(void *context, port input) {
    const shader_facts *facts = &((const creation *)context)->shader->info.facts;
    if (input.kind == PORT_BUILTIN && input.id == SpvBuiltInLocalInvocationId)
        return facts->workgroup_size[input.component] - 1;
    if (input.kind == PORT_BUILTIN && input.id == SpvBuiltInLocalInvocationIndex)
        return group_size(facts) - 1;
    return input.kind == PORT_SYSTEM && input.id == SYSTEM_LANE ? BATCH_LANES - 1 : UINT32_MAX;
}

static bool output_is_wanted(void *context, port output) {
    const creation *job = context;
    const feedback_layout *feedback = &job->shader->info.facts.feedback;
    for (uint32_t i = 0; i < feedback->count; i++)
        if (same_word(feedback->words[i].output, output))
            return true;
    const program_desc *desc = job->desc;
    return !desc->output_is_wanted || desc->output_is_wanted(desc->context, output);
}

static void keep_interface(program *shader, const ir_code *code) {
    shader_facts *facts = &shader->info.facts;
    record_layout *records[] = {&facts->input_record, &facts->output_record, &facts->patch_record,
                                &facts->primitive_record};
    for (size_t i = 0; i < COUNT_OF(records); i++)
        records[i]->words =
            arena_copy(&shader->memory, records[i]->words, records[i]->count * sizeof(port));
    facts->feedback.words = arena_copy(&shader->memory, facts->feedback.words,
                                       facts->feedback.count * sizeof(captured_word));
    shader->info.binding_count = code->bindings.count;
    shader->info.bindings = ARRAY_COPY(&shader->memory, code->bindings);
}

// Lanes ascend within an instruction, so one atomic that runs once is in order in any batch.
static bool has_lone_atomic(const ir_code *code) {
    uint32_t count = 0;
    FOR_EACH (instruction, code->instructions)
        if (instruction->head.kind == IR_BUFFER_ATOMIC || instruction->head.kind == IR_IMAGE_ATOMIC)
            count += instruction->loop ? 2 : 1;
    return count == 1;
}

// A wave may poll for an earlier one of its workgroup, unless they have barriers to meet at.
static bool needs_one_wave_at_a_time(const shader_facts *facts, const ir_code *code) {
    return (facts->order_dependent && !has_lone_atomic(code)) ||
           (facts->polls && !facts->has_barriers);
}

static const char *name_built_in(uint32_t built_in) {
    return spirv_name(SPIRV_BUILT_INS, built_in);
}

static void dump(creation *job, const char *pass, product made) {
    const program_desc *desc = job->desc;
    ir_printer out = {job->code, name_built_in, job->dump};
    dump_text(&out, "== %s", job->code->label);
    if (desc->module)
        dump_text(&out, ", %s", spirv_reflection(desc->module)->entry_points[desc->entry].name);
    dump_text(&out, ": after %s", pass);
    dump_end_line(&out, NULL);
    switch (made) {
    case CODE: dump_code(&out); break;
    case GRAPH: dump_graph(&out, &job->graph); break;
    case STEPS:
    case STEPS_WITH_REGISTERS: dump_steps(&out, &job->steps); break;
    case BYTECODE: dump_bytecode(&out, job->shader, desc->isa); break;
    }
    desc->debug->dump(desc->debug->user, out.text.items);
    job->dump = out.text;
    job->dump.count = 0;
}

static void verify(const creation *job, const char *pass, product made) {
    const ir_verifier check = {job->code, pass};
    switch (made) {
    case CODE: verify_code(&check); break;
    case GRAPH: verify_graph(&check, &job->graph); break;
    case STEPS: verify_schedule(&check, &job->steps); break;
    case STEPS_WITH_REGISTERS: verify_registers(&check, &job->steps); break;
    case BYTECODE: break;
    }
}

static void passed(creation *job, const char *pass, product made) {
    const shale_debug_desc *debug = job->desc->debug;
    if (debug && debug->dump)
        dump(job, pass, made);
    if (ALWAYS_VERIFIES || (debug && debug->verify))
        verify(job, pass, made);
}

static optimise_options options_of(creation *job) {
    const program_desc *desc = job->desc;
    return (optimise_options){
        .optimising = !desc->unoptimised,
        .may_unroll = !desc->unoptimised && desc->max_loops >= LEAST_LOOP_LIMIT_TO_UNROLL,
        .input_is_scalar = input_is_scalar,
        .output_is_wanted = output_is_wanted,
        .input_upper_bound = input_upper_bound,
        .context = job,
        .partial = desc->partial,
    };
}

static void run_passes(void *context) {
    creation *job = context;
    const program_desc *desc = job->desc;
    const optimise_options options = options_of(job);
    job->code = ir_builder_create(&job->scratch);
    job->code->lasting = &job->shader->memory;
    job->steps =
        (assembler){&job->graph, desc->isa, desc->isa != ISA_PORTABLE && !desc->interpreted};

    job->lower(desc, &job->scratch, job->code, &job->shader->info.facts);
    passed(job, "lower", CODE);
    if (desc->debug && desc->debug->check) {
        job->code = shadows_propagate(job->code);
        passed(job, "shadows", CODE);
    }
    keep_interface(job->shader, job->code);
    shale_stage stage = desc->module
                            ? spirv_reflection(desc->module)->entry_points[desc->entry].stage
                            : SHALE_STAGE_VERTEX;
    job->shader->is_compute = stage == SHALE_STAGE_COMPUTE;
    job->shader->is_fragment = stage == SHALE_STAGE_FRAGMENT;
    job->shader->one_wave_at_a_time = needs_one_wave_at_a_time(&job->shader->info.facts, job->code);

    graph_convert(&job->graph, job->code, &options);
    passed(job, "convert", GRAPH);
    if (options.optimising) {
        graph_unpack_halves(&job->graph);
        passed(job, "halves", GRAPH);
    }
    graph_canonicalise_nans(&job->graph);
    passed(job, "nans", GRAPH);
    if (options.optimising) {
        graph_relax_extremes(&job->graph);
        passed(job, "zeros", GRAPH);
        graph_place(&job->graph);
        passed(job, "place", GRAPH);
        graph_join_doubles(&job->graph);
        passed(job, "doubles", GRAPH);
    }

    assembler_fuse(&job->steps);
    passed(job, "fuse", GRAPH);
    assembler_schedule(&job->steps);
    passed(job, "schedule", STEPS);
    if (job->steps.graph->optimising) {
        assembler_merge(&job->steps);
        passed(job, "merge", STEPS);
    }
    assembler_allocate(&job->steps);
    passed(job, "allocate", STEPS_WITH_REGISTERS);
    assembler_encode(&job->steps, job->shader);
    passed(job, "encode", BYTECODE);
}

static void *attempt_passes(void *context) {
    creation *job = context;
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
    job->status = attempt(job->scratch.on_failure, job->error, run_passes, job);
    float_mode_swap(callers_mode);
    return NULL;
}

shale_status program_create_with(front_end *lower, const program_desc *desc, program **created,
                                 shale_error *error) {
    failure on_failure;
    creation job = {desc, lower, malloc(sizeof(program)), {&on_failure}, error};
    if (!job.shader)
        return report_no_memory(error);
    *job.shader = (program){{&on_failure, .is_compact = true},
                            .hooks = &probe_hooks,
                            .poisons = desc->poisons,
                            .max_loops = desc->max_loops,
                            .stop = desc->stop};

    bool may_be_deep =
        desc->module && spirv_nesting_bound(desc->module) > MOST_NESTING_ON_CALLERS_STACK;
    // Where the system refuses a thread, the caller's stack is still likely to do.
    if (!may_be_deep || !run_on_own_stack(OWN_STACK_BYTES, attempt_passes, &job))
        attempt_passes(&job);
    arena_free(&job.scratch);
    job.shader->memory.on_failure = NULL;
    if (job.status == SHALE_OK)
        *created = job.shader;
    else
        program_destroy(job.shader);
    return job.status;
}

static void lower_spirv(const program_desc *desc, arena *memory, ir_builder *builder,
                        shader_facts *facts) {
    spirv_lower(desc, &probe_hooks, memory, builder, facts);
}

shale_status program_create(const program_desc *desc, program **created, shale_error *error) {
    return program_create_with(lower_spirv, desc, created, error);
}

void program_destroy(program *shader) {
    if (!shader)
        return;
    native_destroy(shader->native);
    arena_free(&shader->memory);
    free(shader);
}

const program_info *program_describe(const program *shader) {
    return &shader->info;
}
