// Which invocations are in focus: those that the device names, and those that a history follows.
#include "interp/debug/history/history.h"
#include "interp/debug/running.h"

static uint64_t lanes_with(const probing *run, uint64_t mask, uint32_t word, uint32_t wanted) {
    FOR_EACH_LANE (lane, mask)
        mask ^= (uint64_t)(run->batch->ids[word][lane] != wanted) << lane;
    return mask;
}

static uint64_t lanes_with_id(const probing *run, const uint32_t id[3]) {
    uint64_t mask = run->mask;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (id[axis] != SHALE_ANY_ID || id[2] != SHALE_ANY_ID)
            mask = lanes_with(run, mask, ID_X + axis, id[axis]);
    return mask;
}

static uint64_t named_lanes(const probing *run) {
    const shale_debug_desc *settings = &run->session->settings;
    if (!settings->focus)
        return run->mask;
    if (!stage_is_in_focus(run->self->owner->stage, settings->focus) ||
        !history_is_in_frame(run->session->past))
        return 0;
    return settings->focus == SHALE_FOCUS_PRIMITIVE
               ? lanes_with(run, run->mask, ID_PRIMITIVE, settings->focus_id[0])
               : lanes_with_id(run, settings->focus_id);
}

uint64_t debug_lanes_in_focus(const probing *run) {
    const shale_debug_desc *settings = &run->session->settings;
    const shale_history_desc *past = history_settings(settings);
    shale_stage stage = run->self->owner->stage;
    uint64_t named = named_lanes(run), followed = 0, crowd = 0;
    for (uint32_t i = 0; past && i < past->followed_count; i++) {
        const shale_invocation *who = &past->followed[i];
        if (who->stage != stage || !history_is_of_command(run->batch->command, who))
            continue;
        uint64_t own = lanes_with_id(run, who->id);
        if (stage != SHALE_STAGE_COMPUTE && who->primitive != SHALE_ANY_PRIMITIVE)
            own = lanes_with(run, own, has_workgroups(stage) ? ID_TASK : ID_PRIMITIVE,
                             who->primitive);
        else if (stage == SHALE_STAGE_COMPUTE && settings->focus == SHALE_FOCUS_PIXEL)
            named = 0;
        *(who->id[2] == SHALE_ANY_ID ? &crowd : &followed) |= own;
    }
    followed |= named;
    return followed | history_admit_crowd(run->session->past, crowd & ~followed);
}
