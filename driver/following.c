#include "driver/following.h"

#include "diagnostics/handover.h"
#include "diagnostics/inquiry.h"
#include "driver/checks.h"
#include "driver/present/frames.h"

#include <errno.h>
#include <stdlib.h>

typedef struct follower {
    VkDevice device;
    pthread_mutex_t lock; // the queue's thread and one that presents both report
    failure on_failure;
    arena memory, scratch;
    const char *folder;
    const inquiry *asked;
    record_writer record;
    atomic_bool has_swapchain;

    VkImage presented; // these two are for the answer that is being made
    char state;
} follower;

static const char *handed_path(follower *self, const char *name) {
    return arena_format(&self->scratch, "%s/%s", self->folder, name);
}

static void read_inquiry(void *context) {
    follower *self = context;
    file_contents file;
    if (file_read(&self->memory, handed_path(self, INQUIRY_FILE), SIZE_MAX / 2, &file) == 0)
        self->asked = inquiry_unpack(&self->memory, &file);
}

VkResult following_start(VkDevice device, const shale_debug_desc *debug) {
    const char *folder = option_text(HANDOVER_FOLDER);
    follower *self = folder ? (device->follower = malloc(sizeof *self)) : NULL;
    if (folder && !self)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (self) {
        *self = (follower){device, PTHREAD_MUTEX_INITIALIZER, .memory = {&self->on_failure},
                           .scratch = {&self->on_failure}, folder};
        attempt(&self->on_failure, NULL, read_inquiry, self);
    }
    if (!self || !self->asked) {
        following_stop(device);
        return created(device->debug = debug_create(debug));
    }
    shale_debug_desc amended = debug ? *debug : (shale_debug_desc){0};
    shale_history_desc past = inquiry_set_up(self->asked, &amended);
    self->record.first_frame = device->instance->options.first_frame;
    device->debug = debug_create(&amended);
    return device->debug && history_start(device->debug, &past) ? VK_SUCCESS
                                                                : VK_ERROR_OUT_OF_HOST_MEMORY;
}

void following_stop(VkDevice device) {
    follower *self = device->follower;
    if (!self)
        return;
    arena_free(&self->memory);
    arena_free(&self->scratch);
    pthread_mutex_destroy(&self->lock);
    free(self);
    device->follower = NULL;
}

static void hand_over(follower *self, void (*work)(void *context)) {
    run_reporting(self->device, &self->scratch, "shale run cannot be answered", work, self);
}

static void append_record(void *context) {
    follower *self = context;
    text_buffer text = {0};
    record_append(&self->memory, &self->record,
                  history_query(debug_history(self->device->debug), NULL), &self->scratch, &text);
    FILE *file = text.count ? fopen(handed_path(self, RECORD_FILE), "ae") : NULL;
    bool is_written = file && fputs(text.items, file) >= 0;
    if ((file && fclose(file) != 0) || (text.count && !is_written))
        fail(&self->on_failure, SHALE_INVALID, "%s", strerror(errno));
}

typedef struct answering {
    follower *owner;
    inquiry next;
    answer made;
} answering;

static void make_answer(void *context) {
    answering *job = context;
    const debug_session *session = job->owner->device->debug;
    evidence seen = {history_query(debug_history(session), job->owner->presented)};
    seen.traces = debug_traces(session, &seen.trace_count);
    seen.findings = debug_findings(session, &seen.finding_count);
    job->made = inquiry_answer(&job->next, &(debugger){&job->owner->scratch}, seen);
}

static void hand_answer(void *context) {
    follower *self = context;
    arena *memory = &self->scratch;
    answering *job = NEW(memory, answering);
    *job = (answering){self, *self->asked};
    shale_error error;
    bool has_failed = attempt_in(memory, &error, make_answer, job) != SHALE_OK;
    const char verdict[] = {self->state, (char)(has_failed            ? ANSWER_FAILED
                                                : job->made.needs_run ? ANSWER_NEEDS_RUN
                                                                      : ANSWER_COMPLETE)};
    const char *said = has_failed ? error.message : job->made.text.items;
    text_buffer file = {0};
    text_append(memory, &file, verdict, sizeof verdict);
    inquiry_pack(memory, &job->next, &file);
    text_append(memory, &file, said, strlen(said));
    int problem = file_write(handed_path(self, ANSWER_FILE), file.items, file.count);
    if (problem)
        fail(&self->on_failure, SHALE_INVALID, "%s", strerror(problem));
}

static void answer_now(follower *self, VkImage presented, char state) {
    pthread_mutex_lock(&self->lock);
    self->presented = presented;
    self->state = state;
    hand_over(self, hand_answer);
    pthread_mutex_unlock(&self->lock);
}

// In 8 bits, with sRGB codes kept. What cannot be converted is handed over as an empty frame.
static void hand_target(const follower *self, const image *target) {
    const inquiry *asked = self->asked;
    const shale_format_info *format = target->format;
    const image_level *size = &target->levels[asked->level];
    image picture = {0};
    const image_desc desc = {format->channels[0].type == SHALE_CHANNEL_SRGB
                                 ? SHALE_FORMAT_RGBA8_SRGB
                                 : SHALE_FORMAT_RGBA8,
                             size->width, size->height};
    if (!format_is_integer(format) && !format->has_depth && target->samples == 1 &&
        image_lay_out(&picture, &desc, NULL) == SHALE_OK &&
        (picture.memory = malloc(picture.bytes))) {
        const image_region to = {.size = {size->width, size->height, 1}};
        const image_region from = {
            asked->level, {0, 0, asked->layer}, {size->width, size->height, 1}};
        image_blit((image_workers){self->device->instance->options.set}, &picture, &to, target,
                   &from, SHALE_FILTER_NEAREST, 0, SHALE_ASPECT_DEFAULT);
    }
    frame_hand_over(self->device->instance, &picture);
    free(picture.memory);
}

static bool has_part(const image *target, const inquiry *asked) {
    return asked->level < target->level_count &&
           asked->layer < target->layers * target->levels[asked->level].depth;
}

bool following_end_frame(VkDevice device, VkImage presented) {
    follower *self = device->follower;
    if (!self || !frame_is_wanted(device->instance))
        return false;
    answer_now(self, presented, FRAME_ENDED);
    if (!self->asked->target)
        return false;
    image target;
    bool is_new;
    if (history_find_target(debug_history(device->debug), &target, &is_new) &&
        has_part(&target, self->asked))
        hand_target(self, &target);
    else
        frame_hand_over(device->instance, &(image){0});
    return true;
}

void following_note_swapchain(VkDevice device) {
    if (device->follower)
        device->follower->has_swapchain = true;
}

static bool counts_submissions(const follower *self) {
    return self && self->asked->target && !self->has_swapchain;
}

uint32_t following_frame(VkDevice device, uint32_t frame) {
    return counts_submissions(device->follower) ? frame_now() : frame;
}

// A program that never presents may end at any time, so until its first frame ends, there is always
// an answer for what has run so far.
void following_end_batch(VkDevice device) {
    follower *self = device->follower;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    if (self->asked->records)
        hand_over(self, append_record);
    pthread_mutex_unlock(&self->lock);
    image target;
    bool is_new = false;
    if (counts_submissions(self))
        history_find_target(debug_history(device->debug), &target, &is_new);
    if (!self->has_swapchain && frame_now() == 0)
        answer_now(self, NULL, FRAME_UNFINISHED);
    if (is_new) {
        following_end_frame(device, NULL);
        frame_end(device->instance);
    }
}
