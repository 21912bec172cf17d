// Builds the words of a SPIR-V module, section by section. Knows nothing of HLSL.
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

// Newer than Debian 12's headers.
enum { SPV_MAXIMALLY_RECONVERGES = 6023, SPV_REQUIRE_FULL_QUADS = 5089, SPV_QUAD_CONTROL = 5087 };

typedef ARRAY(uint32_t) spv_words;

typedef struct spv_span {
    const uint32_t *items;
    size_t count;
} spv_span;

#define WORDS(...) ((spv_span){(uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__}))})
#define NO_WORDS ((spv_span){0})
#define SPAN_OF(array) ((spv_span){(array).items, (array).count})

typedef enum spv_section {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_ENTRY, // with the memory model
    SECTION_MODES,
    SECTION_STRINGS,
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_GLOBALS,
    SECTION_FUNCTIONS,
    SECTION_COUNT,
} spv_section;

typedef struct spv_result {
    uint32_t type;
    uint32_t word; // the low word of a scalar constant
    bool is_constant;
} spv_result;

typedef struct spv_module {
    arena *memory;
    const char *path; // of the source, for a message
    spv_words sections[SECTION_COUNT], scratch;
    ARRAY(spv_result) results; // by id
    map unique;
} spv_module;

uint32_t spv_new_id(spv_module *module, uint32_t type);
void spv_append(spv_module *module, spv_words *to, spv_span words);
void spv_write(spv_module *module, spv_words *to, SpvOp opcode, spv_span operands);
// The operands are `before`, a string and `after`.
void spv_write_text(spv_module *module, spv_words *to, SpvOp opcode, spv_span before,
                    const char *text, spv_span after);
// Writes an instruction with a result, and returns its id. `type` is 0 if it has none.
uint32_t spv_define(spv_module *module, spv_words *to, SpvOp opcode, uint32_t type,
                    spv_span operands);

// These write an instruction only the first time that it is asked for.
uint32_t spv_type(spv_module *module, SpvOp opcode, spv_span operands);
uint32_t spv_constant(spv_module *module, SpvOp opcode, uint32_t type, spv_span operands);
uint32_t spv_import(spv_module *module, const char *name);
uint32_t spv_string(spv_module *module, const char *text);
void spv_capability(spv_module *module, SpvCapability capability);
void spv_extension(spv_module *module, const char *name);
void spv_decorate(spv_module *module, spv_span operands);
void spv_mode(spv_module *module, spv_span operands);

void spv_name(spv_module *module, uint32_t id, const char *name);
spv_words spv_finish(spv_module *module, uint32_t version);
