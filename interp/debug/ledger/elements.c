// In most dispatches each invocation has an element of its own, and these lie in the order of the
// global ids. A loop may go on to further such rounds. A wrong guess at that only costs time.
#include "interp/debug/ledger/ledger.h"

int64_t element_start(const element_map *elements, uint64_t who) {
    const who_layout at = elements->whos;
    uint64_t x = who & low_bits(at.y), y = (who & low_bits(at.z)) >> at.y, z = who >> at.z;
    return (int64_t)(elements->start +
                     elements->size * (x + elements->columns * (y + elements->rows * z)));
}

bool elements_guess(const access_list *list, element_map *guess) {
    const probe *site = list->event.site;
    const uint32_t lane = (uint32_t)__builtin_ctzll(list->mask), *extent = list->command->extent;
    if (site->owner->stage != SHALE_STAGE_COMPUTE || !(list->mask >> lane & 2))
        return false;
    *guess = (element_map){race_layout(list->command, SHALE_STAGE_COMPUTE),
                           .size = list->places[lane + 1] - list->places[lane],
                           .columns = MAX(list->memory.width, extent[0]), extent[1]};
    double bytes = (double)guess->size * guess->columns * guess->rows * extent[2];
    if (bytes < 1 || bytes > INT32_MAX)
        return false;
    int64_t start =
        (int64_t)list->places[lane] + site->offset - element_start(guess, list->event.whos[lane]);
    if (start < 0 || start > INT32_MAX)
        return false;
    guess->start = (uint32_t)(start - start % guess->size);
    guess->period = (uint32_t)bytes;
    return true;
}
