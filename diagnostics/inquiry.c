// What each run of an inquiry must follow, and passing one between processes.
#include "diagnostics/inquiry.h"

shale_history_desc inquiry_set_up(const inquiry *self, shale_debug_desc *debug) {
    if (self->focus) {
        debug->focus = self->focus;
        memcpy(debug->focus_id, self->focus_id, sizeof debug->focus_id);
        debug->trace = true;
        debug->trace_results = self->results;
        debug->print = NULL;
    }
    if (self->why) {
        debug->check = true;
        debug->ignored_checks = ~(1u << SHALE_CHECK_UNWRITTEN);
    }
    return (shale_history_desc){self->frame, self->followed, self->followed_count, self->target,
                                self->level, self->layer,    self->records,        self->why};
}

bool invocations_are_one(const shale_invocation *a, const shale_invocation *b) {
    return a->frame == b->frame && a->command == b->command && a->stage == b->stage &&
           a->primitive == b->primitive && memcmp(a->id, b->id, sizeof a->id) == 0;
}

void inquiry_follow(answer *self, const shale_invocation *who) {
    inquiry *asked = self->asked;
    if (!self->needs_run)
        asked->followed_count = 0;
    self->needs_run = true;
    for (uint32_t i = 0; i < asked->followed_count; i++)
        if (invocations_are_one(&asked->followed[i], who))
            return;
    if (asked->followed_count == MOST_FOLLOWED)
        return;
    asked->followed[asked->followed_count] = *who;
    asked->followed[asked->followed_count++].pipeline = NULL;
}

static _Noreturn void fail_without_target(const answer *self) {
    enum { MOST_LISTED = 40 };
    const inquiry *asked = self->asked;
    const shale_history *past = self->seen.past;
    text_buffer list = {0};
    for (size_t i = 0; i < past->image_count; i++) {
        const shale_output *each = &past->images[i];
        if (strcmp(each->resource, asked->target) == 0)
            fail_at(self->memory, (place){0}, "'%s' has no mip %u with a layer %u", asked->target,
                    asked->level, asked->layer);
        if (past->image_count - i <= MOST_LISTED)
            text_format(self->memory, &list, "%s'%s' (%ux%u)", list.count ? ", " : "; there are ",
                        each->resource, each->width, each->height);
    }
    fail_at(self->memory, (place){0}, "there is no image '%s'%s", asked->target,
            list.count ? list.items : "");
}

// A pass may be larger than the picture, so a pixel outside it is a mistake only if nothing ran.
static void check_pixel(const answer *self) {
    const shale_history *past = self->seen.past;
    const uint32_t *at = self->asked->focus_id;
    bool is_in_target =
        self->asked->has_own_target && self->asked->choice.first_command == TRACE_ANY;
    if (self->asked->focus == SHALE_FOCUS_PIXEL && past->target.resource && !past->pixel.resource &&
        (!self->seen.trace_count || is_in_target))
        fail_at(self->memory, (place){0}, "pixel %u,%u is outside the picture, which is %ux%u",
                at[0], at[1], past->target.width, past->target.height);
}

size_t trace_of(const evidence *seen, const shale_invocation *who) {
    for (size_t i = 0; i < seen->trace_count; i++)
        if (invocations_are_one(&seen->traces[i].invocation, who))
            return i;
    return NO_TRACE;
}

// The first run traces the compute invocation that has the pixel's own coordinates. That will do
// unless others stored there.
static void follow_writers(answer *self) {
    const shale_history *past = self->seen.past;
    const trace_choice *choice = &self->asked->choice;
    bool has_writer = is_by_shader(&past->pixel);
    bool lacks_one = has_writer && trace_of(&self->seen, &past->pixel.writer) == NO_TRACE;
    for (size_t i = 0; i < past->storer_count; i++)
        lacks_one |= trace_of(&self->seen, &past->storers[i]) == NO_TRACE;
    if (lacks_one && has_writer)
        inquiry_follow(self, &past->pixel.writer);
    for (size_t i = past->storer_count; lacks_one && i-- > 0;)
        if (past->storers[i].command == choice->first_command)
            inquiry_follow(self, &past->storers[i]);
    for (size_t i = past->storer_count; lacks_one && i-- > 0;)
        inquiry_follow(self, &past->storers[i]);
}

answer inquiry_answer(inquiry *self, debugger *owner, evidence seen) {
    answer made = {self, owner, owner->memory, seen,
                   NEW_ARRAY(owner->memory, bool, seen.trace_count)};
    if (!seen.past)
        fail_no_memory(owner->memory->on_failure);
    if (self->has_own_target && !seen.past->target.resource)
        fail_without_target(&made);
    tell(&made, "%s", "");
    self->runs++;
    self->records = false;
    if (!self->focus)
        return made;
    for (size_t i = 0; i < seen.past->source_count; i++)
        source_add_text(owner, seen.past->sources[i].file, seen.past->sources[i].text);
    if (self->phase == PHASE_LOCATE) {
        self->phase = PHASE_SHOW;
        follow_writers(&made);
        if (made.needs_run)
            return made;
    }
    if (self->phase == PHASE_SHOW) {
        check_pixel(&made);
        trace_choose(&made);
        trace_write(&made);
    }
    if (self->why)
        why_examine(&made);
    return made;
}

// The struct, and then each of its texts that is not NULL.

static const size_t text_offsets[] = {offsetof(inquiry, target), offsetof(inquiry, choice.pass),
                                      offsetof(inquiry, before), offsetof(inquiry, after),
                                      offsetof(inquiry, suspicion)};

void inquiry_pack(arena *memory, const inquiry *self, text_buffer *bytes) {
    text_append(memory, bytes, (const char *)self, sizeof *self);
    for (size_t i = 0; i < COUNT_OF(text_offsets); i++) {
        const char *text = *(const char *const *)((const char *)self + text_offsets[i]);
        if (text)
            text_append(memory, bytes, text, strlen(text) + 1);
    }
}

inquiry *inquiry_unpack(arena *memory, file_contents *bytes) {
    size_t taken = sizeof(inquiry);
    if (bytes->size < taken)
        return NULL;
    inquiry *self = arena_copy(memory, bytes->bytes, taken);
    for (size_t i = 0; i < COUNT_OF(text_offsets) && taken <= bytes->size; i++) {
        const char **text = (const char **)((char *)self + text_offsets[i]);
        if (*text)
            taken += strlen(*text = bytes->bytes + taken) + 1;
    }
    if (taken > bytes->size || self->followed_count > MOST_FOLLOWED)
        return NULL;
    *bytes = (file_contents){bytes->bytes + taken, bytes->size - taken};
    return self;
}
