// Loading: one walk over the module, which checks its framing and records what each id is.
#include "interp/spirv/loader.h"

#include <stdlib.h>

enum { NEWEST_VERSION = 0x10600 };

typedef struct load_request {
    spirv_loader loader;
    const void *code;
    size_t size;
    const char *label;
} load_request;

static void read_header(spirv_loader *loader, const void *code, size_t size) {
    const spirv_reader *reader = &loader->reader;
    spirv_module *module = loader->module;
    uint32_t magic = 0;
    if (size >= sizeof magic)
        memcpy(&magic, code, sizeof magic);
    if (magic != SpvMagicNumber && __builtin_bswap32(magic) != SpvMagicNumber)
        spirv_invalid(reader, "this is not a SPIR-V binary: it lacks the magic number");
    if (size > SPIRV_MAX_BYTES)
        spirv_invalid(reader, "the module is over the limit of %d MiB", SPIRV_MAX_BYTES >> 20);
    if (size % sizeof(uint32_t) || size < SPIRV_HEADER_WORDS * sizeof(uint32_t))
        spirv_invalid(reader, "the module is cut short, at %zu bytes", size);

    uint32_t *words = arena_copy(reader->memory, code, size);
    module->words = words;
    module->word_count = size / sizeof *words;
    for (size_t i = 0; magic != SpvMagicNumber && i < module->word_count; i++)
        words[i] = __builtin_bswap32(words[i]);

    uint32_t version = module->reflection.spirv_version = words[1];
    if ((version & 0xFF0000FF) || version >> 16 == 0)
        spirv_invalid(reader, "0x%x is not a version of SPIR-V", version);
    if (version > NEWEST_VERSION)
        spirv_unsupported(reader, "SPIR-V %u.%u", version >> 16, version >> 8 & 0xFF);
    if (words[SPIRV_BOUND_WORD] > SPIRV_MAX_ID)
        spirv_invalid(reader, "the bound on ids, %u, is over the limit of %d",
                      words[SPIRV_BOUND_WORD], SPIRV_MAX_ID);
    module->id_bound = words[SPIRV_BOUND_WORD];
    module->definitions = NEW_ARRAY(reader->memory, definition *, module->id_bound);
}

// The id is entered in the module only after its instruction is read, so nothing can be made from
// itself.
static definition *new_definition(spirv_loader *loader) {
    const spirv_reader *reader = &loader->reader;
    spirv_result_shape shape = spirv_result_of(opcode_of(reader->at));
    if (!shape.has_result && opcode_of(reader->at) != SpvOpTypeForwardPointer)
        return NULL;
    uint32_t id = operand(reader, shape.has_type ? 2 : 1);
    if (id == 0 || id >= loader->module->id_bound)
        spirv_invalid(reader, "the id is outside the module's bound");
    const definition *earlier = loader->module->definitions[id];
    if (earlier && (opcode_of(earlier->instruction) != SpvOpTypeForwardPointer ||
                    earlier->kind != DEFINED_TYPE || opcode_of(reader->at) != SpvOpTypePointer ||
                    loader->function))
        spirv_invalid(reader, "the id is defined twice");
    definition *result = NEW(reader->memory, definition);
    *result = (definition){.id = id,
                           .index = loader->module->definition_count++,
                           .instruction = reader->at,
                           .type = shape.has_type ? spirv_type_operand(reader, 1) : NULL};
    return result;
}

static void read_instruction_set(const spirv_reader *reader, definition *result) {
    static const char ignorable[] = "NonSemantic.";
    static const char debug_info[] = "NonSemantic.Shader.DebugInfo."; // later revisions only add
    uint32_t at = 2;
    const char *name = spirv_string(reader, &at);
    result->kind = DEFINED_INSTRUCTION_SET;
    if (!strcmp(name, "GLSL.std.450"))
        result->set = INSTRUCTIONS_GLSL;
    else if (!strcmp(name, "NonSemantic.DebugPrintf"))
        result->set = INSTRUCTIONS_PRINTF;
    else if (!strncmp(name, debug_info, strlen(debug_info)))
        result->set = INSTRUCTIONS_DEBUG_INFO;
    else if (!strncmp(name, ignorable, strlen(ignorable)) || !strcmp(name, "OpenCL.DebugInfo.100"))
        result->set = INSTRUCTIONS_IGNORED;
    else
        spirv_unsupported(reader, "the instruction set \"%s\"", name);
}

// The older stages have the numbers of their execution models.
static shale_stage read_stage(const spirv_reader *reader) {
    uint32_t model = operand(reader, 1);
    if (model == SpvExecutionModelTaskEXT || model == SpvExecutionModelMeshEXT)
        return model == SpvExecutionModelTaskEXT ? SHALE_STAGE_TASK : SHALE_STAGE_MESH;
    if (model > SpvExecutionModelGLCompute)
        spirv_invalid(reader, "no declared capability allows execution model %u", model);
    return (shale_stage)model;
}

static void read_entry_point(spirv_loader *loader) {
    const spirv_reader *reader = &loader->reader;
    spirv_entry entry = {reader->at, .stage = read_stage(reader), .first_interface = 3};
    entry.name = spirv_string(reader, &entry.first_interface);
    PUSH(reader->memory, loader->module->entries, entry);
}

static void read_execution_mode(spirv_loader *loader) {
    spirv_reader *reader = &loader->reader;
    (void)operand(reader, 2);
    spirv_spend(reader, loader->module->entries.count / CHEAP_STEPS);
    FOR_EACH (entry, loader->module->entries) {
        if (entry->instruction[2] != reader->at[1])
            continue;
        spirv_spend(reader, 1);
        PUSH(reader->memory, entry->modes, reader->at);
    }
}

static void check_variable(const spirv_reader *reader, const definition *variable) {
    if (variable->type->kind != TYPE_POINTER || variable->type->storage != operand(reader, 3))
        spirv_invalid(reader, "its type must be a pointer in the same storage class");
}

static void read_global(spirv_loader *loader, definition *result) {
    check_variable(&loader->reader, result);
    if (result->type->storage == SpvStorageClassFunction)
        spirv_invalid(&loader->reader, "a Function variable must be in a function");
    result->kind = DEFINED_GLOBAL;
    PUSH(loader->reader.memory, loader->module->globals, result);
}

static void begin_function(spirv_loader *loader, definition *result) {
    const spirv_reader *reader = &loader->reader;
    const spirv_type *type = spirv_type_operand(reader, 4);
    if (type->kind != TYPE_FUNCTION || type->element->words != result->type->words)
        spirv_invalid(reader, "%%%u is not a function type with this result", reader->at[4]);
    result->kind = DEFINED_FUNCTION;
    result->function = loader->function = NEW(reader->memory, spirv_function);
    result->function->type = type;
    result->function->parameters = reader->at + length_of(reader->at);
}

static void note_workgroup_size(spirv_loader *loader, const definition *constant) {
    const annotations *notes = spirv_annotations(loader->module, constant->id);
    if (!has_decoration(notes, DECORATION_BUILT_IN) ||
        notes->values[DECORATION_BUILT_IN] != SpvBuiltInWorkgroupSize)
        return;
    const spirv_type *type = constant->type;
    if (constant->kind != DEFINED_CONSTANT || type->kind != TYPE_VECTOR || type->count != 3 ||
        type->scalar->kind != TYPE_INT)
        spirv_invalid(&loader->reader, "WorkgroupSize must be a vector of three integers");
    loader->module->workgroup_size = constant;
}

// These may stand anywhere, and mean nothing by themselves.
static bool is_commentary(const spirv_reader *reader) {
    switch (opcode_of(reader->at)) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine: return true;
    case SpvOpExtInst:
    case SPIRV_OP_EXT_INST_WITH_FORWARD_REFS:
        (void)operand(reader, 4);
        return spirv_expect(reader, 3, DEFINED_INSTRUCTION_SET)->set != INSTRUCTIONS_GLSL;
    default: return false;
    }
}

static void check_capability(const spirv_loader *loader, uint32_t capability) {
    const spirv_reader *reader = &loader->reader;
    if (loader->knows && !loader->knows(capability))
        spirv_unsupported(reader, "the capability %s",
                          spirv_describe(reader, SPIRV_CAPABILITIES, capability));
}

static void read_declaration(spirv_loader *loader, definition *result) {
    const spirv_reader *reader = &loader->reader;
    uint32_t text_at = 2;
    switch (opcode_of(reader->at)) {
    case SpvOpCapability: check_capability(loader, operand(reader, 1)); return;
    case SpvOpExtInstImport: read_instruction_set(reader, result); return;
    case SpvOpEntryPoint: read_entry_point(loader); return;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: read_execution_mode(loader); return;
    case SpvOpVariable: read_global(loader, result); return;
    case SpvOpFunction: begin_function(loader, result); return;
    case SpvOpMemoryModel:
        if (operand(reader, 1) == SpvAddressingModelPhysicalStorageBuffer64)
            check_capability(loader, SpvCapabilityPhysicalStorageBufferAddresses);
        else if (reader->at[1] != SpvAddressingModelLogical)
            spirv_unsupported(reader, "physical addressing");
        return;
    case SpvOpString:
        result->kind = DEFINED_STRING;
        result->text = spirv_string(reader, &text_at);
        return;
    // What an extension adds to a shader's behaviour comes with a capability or an execution mode.
    case SpvOpExtension:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpModuleProcessed: return;
    default: break;
    }
    if (spirv_read_annotation(loader) || spirv_read_type(loader, result) || is_commentary(reader))
        return;
    if (!spirv_read_constant(loader, result))
        spirv_invalid(reader, "no such instruction may stand outside a function");
    note_workgroup_size(loader, result);
}

static void read_between_blocks(spirv_loader *loader, definition *result) {
    const spirv_reader *reader = &loader->reader;
    spirv_function *function = loader->function;
    uint32_t opcode = opcode_of(reader->at);
    if (opcode == SpvOpLabel) {
        result->kind = DEFINED_BLOCK;
        result->block = loader->block = NEW(reader->memory, spirv_block);
        *result->block = (spirv_block){.definition = result,
                                       .first = reader->at + length_of(reader->at),
                                       .function = function,
                                       .first_phi = (uint32_t)function->phis.count};
        if (!function->entry)
            function->entry = result->block;
    } else if (opcode == SpvOpFunctionEnd && function->entry) {
        function->end = reader->at;
        loader->function = NULL;
    } else if (opcode == SpvOpFunctionParameter && !function->entry) {
        result->kind = DEFINED_VALUE;
    } else if (!is_commentary(reader)) {
        spirv_invalid(reader, "a block must begin here, with OpLabel");
    }
}

static void read_in_block(spirv_loader *loader, definition *result) {
    const spirv_reader *reader = &loader->reader;
    switch (opcode_of(reader->at)) {
    case SpvOpBranch:
    case SpvOpBranchConditional:
    case SpvOpSwitch:
    case SpvOpReturn:
    case SpvOpReturnValue:
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpEmitMeshTasksEXT:
    case SpvOpUnreachable:
        loader->block->terminator = reader->at;
        loader->block = NULL;
        return;
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge: loader->block->merge = reader->at; return;
    case SpvOpLabel:
    case SpvOpFunction:
    case SpvOpFunctionEnd: spirv_invalid(reader, "the block before it has no terminator");
    case SpvOpUndef: spirv_read_constant(loader, result); return;
    case SpvOpVariable: check_variable(reader, result); break;
    case SpvOpPhi:
        PUSH(reader->memory, loader->function->phis, result);
        loader->block->phi_count++;
        break;
    default: break;
    }
    if (result && result->type)
        result->kind = DEFINED_VALUE;
}

static uint32_t constructs_in(spirv_instruction instruction) {
    switch (opcode_of(instruction)) {
    case SpvOpFunction:
    case SpvOpLoopMerge:
    case SpvOpBranchConditional: return 1;
    case SpvOpSwitch: return length_of(instruction) / 2 + 1;
    default: return 0;
    }
}

static void read_instructions(spirv_loader *loader) {
    spirv_reader *reader = &loader->reader;
    spirv_module *module = loader->module;
    spirv_instruction end = module->words + module->word_count;
    for (reader->at = module->words + SPIRV_HEADER_WORDS; reader->at < end;
         reader->at += length_of(reader->at)) {
        if (length_of(reader->at) == 0)
            spirv_invalid(reader, "its word count is 0");
        module->construct_count += constructs_in(reader->at);
        if (length_of(reader->at) > (size_t)(end - reader->at))
            spirv_invalid(reader, "it runs past the end of the module");
        definition *result = new_definition(loader);
        if (loader->block)
            read_in_block(loader, result);
        else if (loader->function)
            read_between_blocks(loader, result);
        else
            read_declaration(loader, result);
        if (result)
            module->definitions[result->id] = result;
    }
    reader->at = NULL;
    if (loader->function)
        spirv_invalid(reader, "the module ends inside a function");
    if (module->entries.count == 0)
        spirv_invalid(reader, "the module has no entry point");
}

static void load(void *context) {
    load_request *request = context;
    spirv_loader *loader = &request->loader;
    loader->module->label = arena_format(loader->reader.memory, "%s", request->label);
    read_header(loader, request->code, request->size);
    read_instructions(loader);
    spirv_reflect(loader);
}

const spirv_module *spirv_specialize(const spirv_module *module, const shale_specialization *values,
                                     size_t count, arena *memory) {
    spirv_module *specialized = NEW(memory, spirv_module);
    load(&(load_request){{{specialized, memory}, specialized, memory, values, count},
                         module->words,
                         module->word_count * sizeof(uint32_t),
                         module->label});
    return specialized;
}

shale_status spirv_load(const void *code, size_t size, const char *label, capability_test *knows,
                        spirv_module **module, shale_error *error) {
    spirv_module *loaded = calloc(1, sizeof *loaded);
    *module = NULL;
    if (!loaded)
        return report_no_memory(error);
    loaded->memory = (arena){&loaded->on_failure, .is_compact = true};
    arena scratch = {&loaded->on_failure};
    load_request request = {{{loaded, &loaded->memory}, loaded, &scratch, .knows = knows},
                            code,
                            size,
                            label && *label ? label : "SPIR-V"};
    shale_status status = attempt(&loaded->on_failure, error, load, &request);
    arena_free(&scratch);
    if (status == SHALE_OK)
        *module = loaded;
    else
        spirv_free(loaded);
    return status;
}

void spirv_free(spirv_module *module) {
    if (module)
        arena_free(&module->memory);
    free(module);
}

const shale_reflection *spirv_reflection(const spirv_module *module) {
    return &module->reflection;
}

const uint32_t *spirv_words(const spirv_module *module, size_t *count) {
    *count = module->word_count;
    return module->words;
}

size_t spirv_nesting_bound(const spirv_module *module) {
    return module->construct_count;
}

const char *spirv_label(const spirv_module *module) {
    return module->label;
}
