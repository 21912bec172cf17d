// Copies of a structure: as it is, and to and from its serialized form, which need not be aligned.
#include "bvh/layout.h"

typedef struct serialized_header {
    uint8_t identity[BVH_IDENTITY_BYTES];
    uint64_t serialized_size, size, address_count;
} serialized_header;

uint64_t bvh_size(const void *structure) {
    return ((const bvh_header *)structure)->size;
}

void bvh_copy(bvh_place to, const void *from) {
    if (to.bytes != from)
        memcpy(to.bytes, from, bvh_size(from));
    ((bvh_header *)to.bytes)->address = to.address;
}

static uint64_t address_count(const bvh_header *header) {
    return header->kind == BVH_INSTANCES ? header->count : 0;
}

uint64_t bvh_serialized_size(const void *structure) {
    return sizeof(serialized_header) + address_count(structure) * sizeof(uint64_t) +
           bvh_size(structure);
}

void bvh_serialize(void *to, const void *structure, const uint8_t identity[BVH_IDENTITY_BYTES]) {
    serialized_header head = {.serialized_size = bvh_serialized_size(structure),
                              bvh_size(structure),
                              address_count(structure)};
    memcpy(head.identity, identity, sizeof head.identity);
    char *next = mempcpy(to, &head, sizeof head);
    for (uint64_t i = 0; i < head.address_count; i++)
        next = mempcpy(next, &bvh_instances(structure)[i].address, sizeof(uint64_t));
    memcpy(next, structure, head.size);
}

void bvh_deserialize(bvh_place to, const void *from) {
    serialized_header head;
    memcpy(&head, from, sizeof head);
    const char *addresses = (const char *)from + sizeof head;
    bvh_header *header =
        memcpy(to.bytes, addresses + head.address_count * sizeof(uint64_t), head.size);
    header->address = to.address;
    for (uint64_t i = 0; i < head.address_count; i++)
        memcpy(&bvh_instances(header)[i].address, addresses + i * sizeof(uint64_t),
               sizeof(uint64_t));
}
