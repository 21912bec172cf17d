// Adds probes to a shader, an instruction at a time, as it is lowered.
//
//   instrumenter.c  the hooks, printf, and the making of probes
//   names.c         what to call a pointer and the parts of a value
//   arithmetic.c    operations without a defined result, and those that make NaNs
//   carriers.c      operations that can only pass a NaN on
//   variables.c     variables that were never written
//   sources.c       where a module's source text has a variable's name
//   memory.c        indices, buffers, images and barriers
//   phases.c        reads of workgroup memory that no write can race with
//   written.c       reads of buffers, images and targets that nothing wrote
//   hidden.c        where a NaN or an infinity is dropped
//   rays.c          ray queries
//   uses.c          where a bad value is a finding: branches, stores and outputs
//   mesh.c          the counts and outputs of task and mesh shaders
//   payload.c       words that a task shader did not write
//   steps.c         the trace
//   history.c       stores, reads and NaNs, for a history
#pragma once

#include "interp/debug/probe.h"
#include "interp/debug/shadows.h"
#include "interp/hooks.h"
#include "interp/program.h"
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/stage.h"

enum { MOST_SHOWN_INDICES = 4, FIRST_ARGUMENT = 4 }; // the latter is an operand of a call

typedef struct pointer_name {
    const char *text; // with SHOWN for each of `indices`
    ir_value indices[MOST_SHOWN_INDICES];
    uint32_t index_count;
    const definition *root; // the variable
    bool is_hidden;         // a compiler's temporary
    uint32_t location;      // the SHALE_*_LOCATION of a built-in that it leads to or into, or 0
    probe *unwritten;       // the variable's, if that still needs a line
    probe *declaration;     // the same, in any case
} pointer_name;

typedef struct shared_read {
    probe *site;
    ir_value may_race; // a constant, which is settled at the end
} shared_read;

typedef struct instrumenter {
    const program_desc *desc;
    const shale_debug_desc *settings;
    arena *lasting; // the program's
    probed_program *program;
    bool checks, prints, traces_results, keeps_history;
    uint64_t flags; // SHALE_FIND_ and SHALE_EXCUSE_ bits, as they apply to this module
    const void *uniforms_checked_in; // a block; of the low bindings, those that it has checked
    uint64_t checked_uniforms;
    ir_value is_helper, is_in_focus;
    pointer_name *names;          // by the definitions' indices
    map files;                    // their names, as the probes keep them
    struct source_index *sources; // NULL until it is needed
    uint32_t depth;               // of calls
    uint32_t payload_marks;       // their distance from its words; 0 if it has none
    ARRAY(shared_read) shared_reads;
    bool follows_line, line_is_new;
    bool trusts_carriers;
} instrumenter;

// A probe that is being made.
typedef struct draft {
    probe *made;
    ARRAY(ir_value) operands; // the first is kept for the mask
} draft;

// The IR that the current instruction was lowered to.
typedef struct made_range {
    ir_value first, end;
} made_range;

// instrumenter.c
draft draft_start(lowering *state, probe_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void draft_add(lowering *state, draft *next, ir_value word);
void draft_show(lowering *state, draft *next, const spirv_type *type, const ir_value *words);
void draft_show_word(lowering *state, draft *next, shale_scalar_kind kind, ir_value word);
// After what is shown: the buffer or image that a finding is to name.
void draft_subject(lowering *state, draft *next, probe_route route, ir_resource subject);
// Runs in the lanes that are no helpers and where `condition`, which may be 0, holds.
ir_value draft_finish(lowering *state, draft *next, ir_value condition);
// Runs in the lanes of `mask`, which may be 0 for all; but only if and when its result is needed.
ir_value draft_finish_pure(lowering *state, draft *next, ir_value mask);
void draft_finish_fault(lowering *state, draft *next, shale_check check, ir_value condition);

shale_place draft_place(const lowering *state);
bool instrument_checks(const lowering *state, shale_check check);
value *made_result(lowering *state); // by the current instruction; NULL if that has no words
ir_value *made_result_to_change(lowering *state); // gives that result words of its own
const ir_instruction *made_instruction(const lowering *state, ir_value made);
ir_value made_operand(const lowering *state, ir_value made, uint32_t index);
ir_value made_first(const lowering *state, made_range made, ir_kind kind); // or 0
image_use made_image_use(const lowering *state, ir_value made);
// The entry point's inputs or outputs, but for those that are in records.
definition_list instrument_interface(lowering *state, uint32_t storage);

// names.c
typedef struct leaf {
    const spirv_type *type; // a scalar or a vector
    uint32_t first_word;
    const char *path; // such as ".lights[2]"
} leaf;
typedef ARRAY(leaf) leaf_list;

leaf_list name_leaves(lowering *state, const spirv_type *type);
const char *name_of_id(lowering *state, const definition *named);
pointer_name *name_of_pointer(lowering *state, const definition *named);
// Moves both a name and a type into the part that the access chain's operand `at` chooses.
void name_step(lowering *state, pointer_name *name, const spirv_type **type, uint32_t at);
const char *name_joined(lowering *state, const char *name, const char *path);
definition_list instrument_parameters(lowering *state);
void name_parameters(lowering *state);
// In quotes, with "[]" for the indices that are not constant.
const char *name_in_quotes(lowering *state, const pointer_name *name);
const char *name_of_component(const spirv_type *vector, uint32_t component);

// arithmetic.c
ir_value shadow_of(lowering *state, shadow_kind kind, ir_value word);
// The word keeps any tag that it has, if that is from an earlier probe.
ir_value shadow_with_undefined(lowering *state, ir_value word, ir_value tag);
ir_value shadow_with_origin(lowering *state, ir_value word, ir_value origin, ir_value is_nan);
ir_value shadow_is_nan(lowering *state, const spirv_type *component, const ir_value *words);
// A NaN or, if hidden ones are looked for, an infinity.
ir_value shadow_is_followed(lowering *state, const spirv_type *component, const ir_value *words);
// An opcode, or GLSL plus the number of one of GLSL.std.450's instructions.
enum { GLSL = 1 << 16 };
uint32_t current_instruction(const lowering *state);
uint32_t first_operand(const lowering *state);
const ir_value *component_words(const value *source, uint32_t component);
void make_result_undefined(lowering *state, draft *next, shale_check check, ir_value condition);
const char *name_of_operation(lowering *state); // a function's, or an operator
void instrument_arithmetic(lowering *state);
void instrument_lanes(lowering *state, made_range made);

// carriers.c. False if the module can have a NaN without an origin, since only the probe of the
// next operation would give it one.
bool carriers_may_be_trusted(const spirv_module *module);
// The operand that is a NaN just when this component of the result is; or 0.
ir_value carried_operand(lowering *state, const spirv_type *result, uint32_t component);

// variables.c
probe *unwritten_probe(lowering *state, const char *complaint, const char *name);
void instrument_globals(lowering *state);
void instrument_variable(lowering *state);
void place_unwritten(lowering *state, uint32_t at);
void instrument_copied_pointer(lowering *state);
void instrument_debug_declare(lowering *state);
void instrument_loop_header(lowering *state); // at its terminator

// sources.c. Whether the function first spells the name after the current line, which is a loop's.
bool source_starts_in_loop(lowering *state, const char *name, uint32_t last_line);

// memory.c
void instrument_index(lowering *state, const pointer_name *name, const spirv_type *composite,
                      const pointer *base, uint32_t at);
void instrument_memory(lowering *state, made_range made);
void instrument_barrier(lowering *state, probe_kind kind);

// The operand that is the pointer or the image of such an access, and its name.
uint32_t subject_of(const lowering *state, ir_kind kind);
const char *quoted_operand(lowering *state, uint32_t at);
binding_kind kind_of_binding(const lowering *state, ir_value access);
access_kind kind_of_access(ir_head head);

// phases.c. Like draft_finish, for a read of workgroup memory.
ir_value draft_finish_shared_read(lowering *state, draft *next);
void instrument_phases(lowering *state); // when all has been lowered

// written.c
typedef struct texel_access {
    ir_value made;
    ir_resource picture;
    bool is_buffer;
    const ir_value *given; // as image arguments
} texel_access;

void instrument_written_words(lowering *state, made_range made);
void instrument_written_texel(lowering *state, texel_access access);
void instrument_written_sample(lowering *state, ir_value sampling);
void instrument_written_target(lowering *state, port first, const spirv_type *type,
                               const ir_value *words);

// hidden.c
void instrument_hiding(lowering *state);
void instrument_packing(lowering *state, const spirv_type *type, const ir_value *words,
                        probe_route route, ir_resource resource, const char *fate);
// rays.c. Returns whether the instruction is one of its own, which needs no other check.
bool instrument_rays(lowering *state);

// uses.c. `fate` follows "it".
void instrument_decision(lowering *state, uint32_t at, const char *fate);
void instrument_uses_before(lowering *state);
void instrument_uses_after(lowering *state, made_range made);
bool instrument_goes_somewhere(const lowering *state, const stage_word *output);
void instrument_outputs(lowering *state);

// mesh.c
void instrument_mesh_counts(lowering *state);
void instrument_mesh_store(lowering *state, made_range made);
void instrument_mesh_outputs(lowering *state);

// payload.c
void instrument_payload_begin(lowering *state);
void instrument_payload(lowering *state, made_range made);

// history.c
void history_track_accesses(lowering *state, made_range made);
void history_track_floats(lowering *state, made_range made);

// steps.c
void steps_interface(lowering *state, uint32_t storage);
void steps_before(lowering *state);
void steps_after(lowering *state);
