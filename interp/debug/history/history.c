// A history's life, its lock, and the answer to a query.
#include "base/float_mode.h"
#include "interp/debug/history/state.h"

#include <stdlib.h>

typedef struct protected_work {
    history *past;
    void (*work)(history *past, const void *context);
    const void *context;
} protected_work;

static void run_work(void *context) {
    const protected_work *job = context;
    job->work(job->past, job->context);
}

void history_protected(history *past, void (*work)(history *past, const void *context),
                       const void *context) {
    if (!past)
        return;
    pthread_mutex_lock(&past->lock);
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_PRESERVE);
    if (!past->is_short_of_memory && attempt(&past->on_failure, NULL, run_work,
                                             &(protected_work){past, work, context}) != SHALE_OK)
        past->is_short_of_memory = true;
    float_mode_swap(callers_mode);
    pthread_mutex_unlock(&past->lock);
}

const char *history_keep_text(history *past, const char *text) {
    return text ? map_insert(&past->memory, &past->texts, text, strlen(text))->key : NULL;
}

shale_place history_keep_place(history *past, shale_place place) {
    place.file = history_keep_text(past, place.file);
    return place;
}

uint32_t history_add_event(history *past, shale_work work, const char *label, const char *from) {
    PUSH(&past->memory, past->events,
         {work, past->session->frame, past->session->commands,
          history_keep_text(past, label ? label : ""), from});
    return (uint32_t)past->events.count - 1;
}

// Records keep these hashes, so this must not change.
uint64_t history_hash(uint64_t hash, const void *bytes, size_t size) {
    const uint64_t mixer = 0x9E3779B97F4A7C15;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, size - at);
        hash = (hash + word + 1) * mixer;
        hash ^= hash >> 32;
    }
    return hash;
}

static void keep_desc(history *past, const void *context) {
    const shale_history_desc *given = context;
    past->desc = *given;
    past->desc.target = history_keep_text(past, given->target);
    past->desc.followed =
        arena_copy(&past->memory, given->followed, given->followed_count * sizeof *given->followed);
    history_add_event(past, SHALE_WORK_NONE, NULL, NULL);
}

bool history_start(debug_session *session, const shale_history_desc *desc) {
    history *past = session->past = malloc(sizeof *past);
    if (!past)
        return false;
    *past = (history){session, .lock = PTHREAD_MUTEX_INITIALIZER, .memory = {&past->on_failure}};
    history_protected(past, keep_desc, desc);
    return !past->is_short_of_memory;
}

void history_destroy(history *past) {
    if (!past)
        return;
    FOR_EACH (each, past->resources)
        writers_free(*each);
    arena_free(&past->memory);
    pthread_mutex_destroy(&past->lock);
    free(past);
}

history *debug_history(const debug_session *session) {
    return session->past;
}

const shale_history_desc *history_settings(const shale_debug_desc *settings) {
    _Static_assert(offsetof(debug_session, settings) == 0, "settings lead to their session");
    const history *past = ((const debug_session *)settings)->past;
    return past && settings->trace ? &past->desc : NULL;
}

bool history_is_in_frame(const history *past) {
    return !past || past->desc.frame == past->session->frame;
}

bool history_is_of_command(const debug_command *command, const shale_invocation *who) {
    return who->frame == command->session->frame && who->command == command->number;
}

uint64_t history_admit_crowd(history *past, uint64_t mask) {
    FOR_EACH_LANE (lane, mask)
        mask ^= (uint64_t)(past->crowd_count++ >= SHALE_MAX_CROWD) << lane;
    return mask;
}

bool history_follows(const debug_command *command) {
    return command && history_settings(&command->session->settings);
}

bool history_may_trace_fragments(const debug_command *command) {
    if (!history_follows(command))
        return false;
    const history *past = command->session->past;
    bool may = past->session->settings.focus == SHALE_FOCUS_PIXEL && history_is_in_frame(past);
    for (uint32_t i = 0; i < past->desc.followed_count; i++)
        may |= past->desc.followed[i].stage == SHALE_STAGE_FRAGMENT &&
               history_is_of_command(command, &past->desc.followed[i]);
    return may;
}

static shale_output outline_of(const resource *whole, uint32_t level) {
    const image_level *size = &whole->layout.levels[level];
    return (shale_output){whole->name, level, size->width, size->height};
}

static void answer_for_target(history *past, const resource *target) {
    const image *picture = &target->layout;
    uint32_t level = past->desc.level;
    const uint32_t *focus = past->session->settings.focus_id;
    const uint32_t at[3] = {focus[0], focus[1], past->desc.layer};
    if (level >= picture->level_count || at[2] >= picture->layers * picture->levels[level].depth)
        return;
    shale_output *whole = &past->answer.target;
    *whole = outline_of(target, level);
    if (past->session->settings.focus == SHALE_FOCUS_PIXEL && at[0] < whole->width &&
        at[1] < whole->height)
        past->answer.pixel =
            history_cell(past, target, texel_in_image(picture, level, at, 0), picture->format);
}

static void answer(history *past, const void *picture) {
    past->images.count = 0;
    FOR_EACH (each, past->resources)
        if (is_whole_image(*each))
            PUSH(&past->memory, past->images, outline_of(*each, 0));
    past->answer = (shale_history){past->passes.items,  past->reads.items,  past->nonfinites.items,
                                   past->storers.items, past->images.items, past->sources.items,
                                   past->passes.count,  past->reads.count,  past->nonfinites.count,
                                   past->storers.count, past->images.count, past->sources.count};
    past->answer.unplaced = past->unplaced.items;
    past->answer.unplaced_count = past->unplaced.count;
    past->answer.has_more_unplaced = past->has_more_unplaced;
    past->answer.unplaced_location = past->unplaced_location;
    past->answer.has_more_in_crowds = past->crowd_count > SHALE_MAX_CROWD;
    const resource *target = history_target(past, picture);
    if (target)
        answer_for_target(past, target);
}

const shale_history *history_query(history *past, const void *picture) {
    history_protected(past, answer, picture);
    return past && !past->is_short_of_memory ? &past->answer : NULL;
}
