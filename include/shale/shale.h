// shale: a GPU in software, with the same bits on every machine. This header includes the others.
//
// The model is Vulkan's, made small. A device owns buffers, images, modules, pipelines and command
// lists. Views, samplers and bindings are plain values. There are no layouts, barriers or fences:
// each command sees all that the earlier ones wrote, and submitting returns when the work is done.
//
// These rules hold for every call:
// - A field left zero takes its default. Fields called `reserved` must be zero; later versions
//   give them meanings without changing the size of the struct. They may also add constants to any
//   enum, and raise those that end in _COUNT or _END, but for SHALE_STAGE_COUNT.
// - Descriptors, and what they point to, are copied, except for `memory` that is wrapped.
// - A call that can fail returns a status and writes a message to `error`, which may be NULL. A
//   failed call to create an object gives NULL. Destroying NULL does nothing.
// - An object that a pipeline or command list needs lasts as long as they do, even if destroyed.
// - Objects may be created and destroyed, and separate lists recorded, on several threads at once.
//   One device runs one submission, read or write at a time; others wait. Devices share nothing.
// - The caller's floating-point state and locale neither affect a result nor are changed.
// - The child of a fork must leave its parent's devices alone.
// - Compiling a shader that is near the limits needs 2 MiB of the caller's stack.
#ifndef SHALE_SHALE_H
#define SHALE_SHALE_H

#include <shale/commands.h>
#include <shale/compile.h>
#include <shale/debug.h>
#include <shale/device.h>
#include <shale/history.h>
#include <shale/pipeline.h>
#include <shale/resource.h>
#include <shale/structure.h>

// The version of these headers. A program built with them works with any later library.
#define SHALE_VERSION_MAJOR 1
#define SHALE_VERSION_MINOR 1
#define SHALE_VERSION_PATCH 0

// The version of the library that is running, such as "1.2.3".
SHALE_API const char *shale_version(void);

// Versions of shale with the same number here give the same bits for the same work.
SHALE_API uint32_t shale_numerics_version(void);

#endif
