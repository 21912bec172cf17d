// Runs AmberScript, the language of many of Khronos's conformance tests for Vulkan.
#pragma once

#include "base/arena.h"

#include <shale/device.h>

// Returns NULL if every EXPECT holds, or else a line about each that does not. A script that is
// malformed or unsupported fails through the arena. Leaves no objects on the device.
const char *amber_run(arena *memory, shale_device *device, const char *path);
