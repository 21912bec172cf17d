// What all the parts of the back end share.
#pragma once

#include "compiler/emit/module.h"
#include "compiler/legalize/legalize.h"

typedef struct rvalue {
    uint32_t id;
    const hlsl_type *type;
} rvalue;

typedef ARRAY(rvalue) rvalue_list;

typedef struct emitter {
    unit *job;
    arena *memory;
    const compile_options *options;
    const legal_program *legal;
    const ast_program *program; // its tree
    spv_module module;
    struct function_state *now;
    location at;          // of the code being emitted
    location declared_at; // of the next global
    const char *line_path;
    uint32_t line_path_id;
    unsigned depth;

    spv_words spare_code; // the last function's buffer, for the next to use
    spv_words type_ids, interface;
    uint32_t small_numbers[MAX_COMPONENTS]; // their ids, which every swizzle needs
    map layouts, instances, addressed_blocks, member_queries;
    struct lvalue *globals;
    uint32_t *initializers; // for each global, the function that sets it, or its flag
    variable_list uninitialized;
    ARRAY(struct bound_resource) resources;
    map used_bindings;
    spv_words heap_arrays[HEAP_COUNT]; // variables whose binding is chosen last
    ARRAY(struct builtin_variable) builtins;
    struct stage_interface *stage;
    uint32_t entry_id;
    bool uses_interlock;
} emitter;

static inline bool emit_is_constant(const emitter *out, uint32_t id) {
    return out->module.results.items[id].is_constant;
}

static inline uint32_t emit_constant_word(const emitter *out, uint32_t id) {
    return out->module.results.items[id].word;
}
