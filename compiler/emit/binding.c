// Sets and bindings, in DXC's three passes over all declared resources, used or not: explicit
// bindings, then registers, then the lowest numbers still free.
#include "compiler/emit/binding.h"

typedef enum binding_pass { PASS_EXPLICIT, PASS_REGISTER, PASS_AUTOMATIC } binding_pass;

static bool is_taken(emitter *out, uint32_t set, uint32_t binding) {
    return map_find(&out->used_bindings, (uint32_t[]){set, binding}, 2 * sizeof set);
}

static void take(emitter *out, uint32_t set, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        map_insert(out->memory, &out->used_bindings, (uint32_t[]){set, first + i}, 2 * sizeof set);
}

static uint32_t lowest_free(emitter *out, uint32_t set, uint32_t first, uint32_t count) {
    map_entry *floor = map_insert(out->memory, &out->used_bindings, &set, sizeof set);
    while (is_taken(out, set, (uint32_t)floor->number))
        floor->number++;
    first = MAX(first, (uint32_t)floor->number);
    for (uint32_t run = 0; run < count;)
        if (is_taken(out, set, first + run++)) {
            first += run;
            run = 0;
        }
    return first;
}

// A combined sampler follows its texture's shift.
static char register_letter(const bound_resource *bound) {
    if (attribute_find(bound->variable->attributes, ATTRIBUTE_COMBINED))
        return 't';
    return bound->variable->slot.letter                     ? bound->variable->slot.letter
           : type_has_trait(bound->type, RESOURCE_SAMPLER)  ? 's'
           : type_has_trait(bound->type, RESOURCE_UNIFORM)  ? 'b'
           : type_has_trait(bound->type, RESOURCE_WRITABLE) ? 'u'
                                                            : 't';
}

static uint32_t shift_for(const emitter *out, const bound_resource *bound) {
    uint32_t amount = 0;
    FOR_EACH (shift, out->options->shifts)
        if (shift->letter == register_letter(bound) &&
            (shift->space == ALL_SPACES || shift->space == bound->set))
            amount = shift->amount;
    return amount;
}

static void map_register(emitter *out, bound_resource *bound) {
    const register_slot *slot = &bound->variable->slot;
    FOR_EACH (mapping, out->options->mappings)
        if (mapping->letter == slot->letter && mapping->number == slot->number &&
            mapping->space == bound->set) {
            bound->set = mapping->set;
            bound->binding = mapping->binding;
            return;
        }
    diagnose_error(out->job, bound->variable->at,
                   "no -fvk-bind-register names the register of '%s'", bound->name);
}

// Sets the variable's first binding, if this is its pass.
static bool choose(emitter *out, bound_resource *bound, binding_pass pass, uint32_t count) {
    const compile_options *options = out->options;
    const ast_variable *variable = bound->variable;
    const ast_attribute *given = attribute_find(variable->attributes, ATTRIBUTE_BINDING);
    bool is_placed_globals = variable == out->program->loose_data && options->globals.is_given;
    binding_pass own = given || is_placed_globals ? PASS_EXPLICIT
                       : variable->slot.letter    ? PASS_REGISTER
                                                  : PASS_AUTOMATIC;
    if (pass != own || variable->heap ||
        attribute_find(variable->attributes, ATTRIBUTE_PUSH_CONSTANT))
        return false;
    bound->set = variable->slot.has_space && !given ? variable->slot.space : options->default_set;
    if (is_placed_globals) {
        bound->set = options->globals.set;
        bound->binding = options->globals.binding;
    } else if (given) {
        bound->set = given->count > 1 ? given->numbers[1] : bound->set;
        bound->binding = given->numbers[0];
    } else if (pass == PASS_REGISTER && options->mappings.count) {
        map_register(out, bound);
    } else if (pass == PASS_REGISTER) {
        bound->binding = variable->slot.number + shift_for(out, bound);
    } else {
        bound->binding = lowest_free(
            out, bound->set, options->shifts_automatic_bindings ? shift_for(out, bound) : 0, count);
    }
    return true;
}

void binding_assign_counter(emitter *out, bound_resource *bound) {
    if (bound->has_counter_binding || bound->variable->heap)
        return;
    bound->counter_binding = lowest_free(out, bound->set, 0, 1);
    bound->has_counter_binding = true;
    take(out, bound->set, bound->counter_binding, 1);
}

static void assign_variable(emitter *out, bound_resource *first, size_t entries,
                            binding_pass pass) {
    const ast_variable *variable = first->variable;
    uint32_t count =
        entries == 1 && variable->type->kind != TYPE_STRUCT ? 1 : variable->type->resource_count;
    const ast_attribute *counter = attribute_find(variable->attributes, ATTRIBUTE_COUNTER_BINDING);
    if (choose(out, first, pass, count)) {
        take(out, first->set, first->binding, count);
        for (size_t i = 1; i < entries; i++) {
            first[i].set = first->set;
            first[i].binding = first->binding + first[i].binding_offset;
        }
    }
    if (pass == PASS_EXPLICIT && counter && type_has_trait(first->type, RESOURCE_STRUCTURED)) {
        bool is_set_known = attribute_find(variable->attributes, ATTRIBUTE_BINDING);
        first->has_counter_binding = true;
        first->counter_binding = counter->numbers[0];
        take(out,
             is_set_known               ? first->set
             : variable->slot.has_space ? variable->slot.space
                                        : out->options->default_set,
             first->counter_binding, 1);
    }
    for (size_t i = 0; pass == PASS_AUTOMATIC && i < entries; i++)
        if (type_has_trait(first[i].type, RESOURCE_QUEUE))
            binding_assign_counter(out, &first[i]);
}

void binding_assign(emitter *out) {
    for (binding_pass pass = PASS_EXPLICIT; pass <= PASS_AUTOMATIC; pass++)
        for (size_t i = 0; i < out->legal->first_stream;) {
            bound_resource *first = &out->resources.items[i];
            size_t entries = resources_in(out->job, first->variable->type);
            assign_variable(out, first, entries, pass);
            i += entries;
        }
}

void binding_decorate(emitter *out, uint32_t variable, uint32_t set, uint32_t binding) {
    spv_decorate(&out->module, WORDS(variable, SpvDecorationDescriptorSet, set));
    spv_decorate(&out->module, WORDS(variable, SpvDecorationBinding, binding));
}

void binding_assign_heaps(emitter *out) {
    static const char *const names[HEAP_COUNT] = {NULL, "resource", "sampler", "counter"};
    for (descriptor_heap heap = HEAP_RESOURCES; heap < HEAP_COUNT; heap++)
        if (out->options->heaps[heap].is_given && out->heap_arrays[heap].count)
            take(out, out->options->heaps[heap].set, out->options->heaps[heap].binding, 1);
    for (descriptor_heap heap = HEAP_RESOURCES; heap < HEAP_COUNT; heap++) {
        given_binding place = out->options->heaps[heap];
        if (!place.is_given && out->heap_arrays[heap].count) {
            if (out->options->mappings.count)
                diagnose_error(out->job, out->program->entry->result.at,
                               "with -fvk-bind-register, this shader needs -fvk-bind-%s-heap",
                               names[heap]);
            place.binding = lowest_free(out, place.set, 0, 1);
            take(out, place.set, place.binding, 1);
        }
        FOR_EACH (variable, out->heap_arrays[heap])
            binding_decorate(out, *variable, place.set, place.binding);
    }
}
