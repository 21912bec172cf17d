// Which globals a resource's handle can refer to, and the switch around an access when it is more
// than one. emit.h explains the scheme.
#include "compiler/emit/emit.h"

static const origin_set *intern_set(emitter *out, const uint32_t *words) {
    return map_insert(out->memory, &out->origins->sets, words, (words[0] + 1) * sizeof *words)->key;
}

const origin_set *origin_single(emitter *out, uint32_t resource) {
    return intern_set(out, (uint32_t[]){1, resource});
}

const origin_set *origin_union(emitter *out, const origin_set *first, const origin_set *second) {
    if (!first || !second || first == second)
        return first ? first : second;
    uint32_t *words = NEW_ARRAY(out->memory, uint32_t, 1 + first->count + second->count);
    for (uint32_t i = 0, k = 0; i < first->count || k < second->count;) {
        uint32_t one = i < first->count ? first->items[i] : UINT32_MAX;
        uint32_t other = k < second->count ? second->items[k] : UINT32_MAX;
        words[++words[0]] = MIN(one, other);
        i += one <= other;
        k += other <= one;
    }
    return intern_set(out, words);
}

// `owner` tells a function's instances apart, and is NULL for a global.
origin_cell *origin_cells(emitter *out, const void *owner, const ast_variable *variable) {
    if (!variable->type->slot_count)
        return NULL;
    const void *key[] = {owner, variable};
    map_entry *entry = map_insert(out->memory, &out->origins->cells, key, sizeof key);
    if (!entry->pointer) {
        origin_cell *cells = NEW_ARRAY(out->memory, origin_cell, variable->type->slot_count);
        for (uint32_t slot = 0; slot < variable->type->slot_count; slot++)
            cells[slot].is_kept = true;
        entry->pointer = cells;
    }
    return entry->pointer;
}

const origin_set **origin_read(emitter *out, origin_cell *cells, const hlsl_type *type) {
    if (!type->slot_count)
        return NULL;
    const origin_set **origins = NEW_ARRAY(out->memory, const origin_set *, type->slot_count);
    for (uint32_t slot = 0; slot < type->slot_count; slot++) {
        origins[slot] = cells[slot].set;
        cells[slot].read_in_pass = out->origins->pass;
    }
    return origins;
}

// A temporary's cells are new in each pass, so another pass would teach them nothing.
void origin_write(emitter *out, origin_cell *cells, rvalue contents) {
    for (uint32_t slot = 0; slot < contents.type->slot_count; slot++) {
        origin_cell *cell = &cells[slot];
        const origin_set *grown = origin_union(out, cell->set, contents.origins[slot]);
        out->origins->is_stale |=
            grown != cell->set && cell->read_in_pass == out->origins->pass && cell->is_kept;
        cell->set = grown;
    }
}

origin_cases origin_cases_of(resource_ref resource, const hlsl_type *result_type) {
    return (origin_cases){resource, .result.type = result_type};
}

static bool has_result(const origin_cases *cases) {
    return cases->result.type && cases->result.type->kind != TYPE_VOID;
}

// The last origin is the default.
static void open_switch(emitter *out, origin_cases *cases) {
    const origin_set *origins = cases->resource.origins;
    if (has_result(cases))
        cases->holder = emit_local(out, cases->result.type, NULL);
    cases->merge.label = spv_new_id(&out->module, 0);
    cases->first_label = cases->merge.label + 1;
    spv_words words = {0};
    PUSH(out->memory, words, cases->resource.selector);
    PUSH(out->memory, words, cases->first_label + origins->count - 1);
    for (uint32_t i = 0; i + 1 < origins->count; i++) {
        PUSH(out->memory, words, origins->items[i]);
        PUSH(out->memory, words, spv_new_id(&out->module, 0));
    }
    spv_new_id(&out->module, 0);
    emit_effect(out, SpvOpSelectionMerge, WORDS(cases->merge.label, SpvSelectionControlMaskNone));
    emit_terminator(out, SpvOpSwitch, SPAN_OF(words));
}

bool origin_next(emitter *out, origin_cases *cases) {
    const origin_set *origins = cases->resource.origins;
    if (!origins) {
        location *first = has_result(cases) ? &out->unassigned_read : &out->unassigned_use;
        *first = first->position ? *first : out->at;
        if (has_result(cases))
            cases->result = emit_zero(out, cases->result.type);
        return false;
    }
    if (origins->count > 1) {
        if (cases->done == 0)
            open_switch(out, cases);
        else if (has_result(cases))
            lvalue_store(out, &cases->holder, cases->result);
        emit_jump(out, &cases->merge);
        bool is_last = cases->done == origins->count;
        emit_label(out, is_last ? cases->merge.label : cases->first_label + (uint32_t)cases->done);
        emit_line(out, out->at);
        if (is_last && has_result(cases))
            cases->result = lvalue_load(out, &cases->holder);
    }
    if (cases->done == origins->count)
        return false;
    cases->bound = &out->resources.items[origins->items[cases->done++]];
    resource_declare(out, cases->bound);
    return true;
}
