// Counting the frames that a program presents, and handing those that it wants to `shale run`.
#pragma once

#include "driver/instance.h"
#include "image/image.h"

// The number of the frame that is being drawn, from 0. A process's devices count together.
uint32_t frame_now(void);

bool frame_is_wanted(VkInstance instance);
// `picture` is RGBA8, and has no memory if that ran out. Without a format, the frame is empty.
void frame_hand_over(VkInstance instance, const image *picture);

// After the last frame that is wanted, this ends the process.
void frame_end(VkInstance instance);
