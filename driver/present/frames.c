#include "driver/present/frames.h"

#include "base/file.h"
#include "diagnostics/handover.h"
#include "image/transfer.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_uint presented;

uint32_t frame_now(void) {
    return presented;
}

bool frame_is_wanted(VkInstance instance) {
    const driver_options *options = &instance->options;
    return options->hands_frames && frame_now() >= options->first_frame &&
           frame_now() <= options->last_frame;
}

// Drawing may be quicker than saving, and raw frames would then fill the disk. The wait is bounded
// in case `shale run` has been killed.
static void wait_for_room(const char *folder) {
    enum { MOST_WAITING = 2, PAUSE_MICROSECONDS = 2000, MOST_PAUSES = 5000 };
    char path[PATH_MAX];
    snprintf(path, sizeof path, FRAME_PATH, folder, frame_now() - MOST_WAITING);
    for (int i = 0; i < MOST_PAUSES && access(path, F_OK) == 0; i++)
        usleep(PAUSE_MICROSECONDS);
}

static int write_frame(const char *folder, const image *picture) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, FRAME_PATH, folder, frame_now());
    if (!picture->format)
        return file_write(path, &(handed_frame){0}, sizeof(handed_frame));
    if (!picture->memory)
        return ENOMEM;
    const image_region whole = {.size = {picture->levels[0].width, picture->levels[0].height, 1}};
    size_t size = sizeof(handed_frame) + image_region_bytes(picture, &whole, SHALE_ASPECT_DEFAULT);
    handed_frame *frame = malloc(size);
    if (!frame)
        return ENOMEM;
    *frame = (handed_frame){whole.size[0], whole.size[1]};
    image_download(picture, &whole, frame->pixels, (texel_rows){0});
    int problem = file_write(path, frame, size);
    free(frame);
    return problem;
}

void frame_hand_over(VkInstance instance, const image *picture) {
    const char *folder = option_text(HANDOVER_FOLDER);
    if (folder)
        wait_for_room(folder);
    int problem = folder ? write_frame(folder, picture) : ENOENT;
    if (problem) {
        shale_error error;
        report(&error, SHALE_INVALID, "%s", strerror(problem));
        report_fault(instance, "a frame cannot be handed to shale run", &error);
    }
}

// The program's other threads still run, so its exit handlers may not.
void frame_end(VkInstance instance) {
    if (presented++ == instance->options.last_frame && instance->options.hands_frames) {
        fflush(stdout);
        _exit(EXIT_SUCCESS);
    }
}
