// An address stays a 64-bit integer until it is used. So no variable holds a pointer, nothing
// claims to be Restrict, and a struct may point at its own type. The place's `root` is the type of
// the block that is there, and its `resource.index` the address.
#include "compiler/emit/address.h"

#include "compiler/emit/code.h"
#include "compiler/emit/value.h"

static uint32_t block_of(emitter *out, const buffer_layout *layout, bool is_array) {
    spv_module *module = &out->module;
    const uint32_t key[] = {layout->id, layout->is_row_major, is_array};
    map_entry *entry = map_insert(out->memory, &out->addressed_blocks, key, sizeof key);
    if (entry->number)
        return (uint32_t)entry->number;
    emit_extension(out, "SPV_KHR_physical_storage_buffer", SPIRV_1_5);
    spv_capability(module, SpvCapabilityPhysicalStorageBufferAddresses);
    module->sections[SECTION_ENTRY].items[1] = SpvAddressingModelPhysicalStorageBuffer64;
    if (layout->has_16_bits) {
        emit_extension(out, "SPV_KHR_16bit_storage", SPIRV_1_3);
        spv_capability(module, SpvCapabilityStorageBuffer16BitAccess);
    }
    uint32_t block = layout_wrap(out, is_array ? layout_unbounded(out, layout) : layout->id, layout,
                                 type_name(out->job, layout->type));
    spv_decorate(module, WORDS(block, SpvDecorationBlock));
    return (uint32_t)(entry->number = block);
}

static lvalue place_at(emitter *out, rvalue address, const hlsl_type *type, spv_span path) {
    const buffer_layout *layout = layout_of(out, type, PACK_STORAGE, out->options->row_major);
    lvalue place = lvalue_variable(type, block_of(out, layout, path.count > 1),
                                   SpvStorageClassPhysicalStorageBuffer);
    place.resource.index = address.id;
    place.layout = layout;
    place.path = arena_copy(out->memory, path.items, path.count * sizeof *path.items);
    place.depth = path.count;
    return place;
}

lvalue address_pointee(emitter *out, rvalue address, const hlsl_type *type) {
    return place_at(out, address, type, WORDS(emit_uint(out, 0)));
}

lvalue address_element(emitter *out, rvalue address, const hlsl_type *scalar, uint32_t index) {
    return place_at(out, address, scalar, WORDS(emit_uint(out, 0), emit_uint(out, index)));
}

uint32_t address_root(emitter *out, const lvalue *place) {
    return emit_raw(out, SpvOpConvertUToPtr, emit_pointer_type(out, place->storage, place->root),
                    WORDS(place->resource.index));
}
