// The driver's side of an inquiry: traces, records and named images, for `shale run`.
#pragma once

#include "driver/resources.h"
#include "interp/debug/history/history.h"

// Makes device->debug from `debug`, which may be NULL, and device->follower if there is an inquiry.
VkResult following_start(VkDevice device, const shale_debug_desc *debug);
void following_stop(VkDevice device);

// On the queue's thread. The first gives the frame of a batch that was submitted in `frame`.
uint32_t following_frame(VkDevice device, uint32_t frame);
void following_end_batch(VkDevice device);

// Frames are presentations from now on.
void following_note_swapchain(VkDevice device);

// Ends a frame. Returns whether it has handed over the target in place of what is presented.
bool following_end_frame(VkDevice device, VkImage presented);
