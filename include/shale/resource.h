// Buffers, images, and views of images.
#ifndef SHALE_RESOURCE_H
#define SHALE_RESOURCE_H

#include <shale/device.h>
#include <shale/format.h>
#include <shale/sampler.h>

// Buffers

typedef struct shale_buffer shale_buffer;

typedef struct shale_buffer_desc {
    const char *label; // names the object in messages
    size_t size;
    const void *data; // the first contents; default: zeros
    // Instead of `data`: the caller's own `size` bytes, aligned to 4, become the buffer. They must
    // outlast it, and may be read and written directly between submissions.
    void *memory;
    uint64_t reserved[4];
} shale_buffer_desc;

// Any buffer may be used in any role.
SHALE_API shale_status shale_buffer_create(shale_device *device, const shale_buffer_desc *desc,
                                           shale_buffer **buffer, shale_error *error);

// Command lists that use the buffer go on working, so memory that it wraps must outlast them too.
SHALE_API void shale_buffer_destroy(shale_buffer *buffer);

// In bytes.
SHALE_API size_t shale_buffer_size(const shale_buffer *buffer);

// Copies `size` bytes into the buffer, at `offset`.
SHALE_API shale_status shale_buffer_write(shale_buffer *buffer, size_t offset, const void *data,
                                          size_t size, shale_error *error);

// Copies `size` bytes out of the buffer, from `offset`.
SHALE_API shale_status shale_buffer_read(shale_buffer *buffer, size_t offset, void *data,
                                         size_t size, shale_error *error);

// The address of its first byte, for a shader's vk::BufferPointer, vk::RawBufferLoad or
// buffer_reference. From now until the buffer is destroyed, any submission may reach it.
SHALE_API shale_status shale_buffer_address(shale_buffer *buffer, uint64_t *address,
                                            shale_error *error);

typedef struct shale_buffer_range {
    shale_buffer *buffer;
    size_t offset;
    size_t size; // default: to the end
} shale_buffer_range;

// Images

typedef struct shale_image shale_image;

// A cube is a view of six layers of a square 2D image: +X, -X, +Y, -Y, +Z, -Z.
typedef enum shale_image_type { SHALE_IMAGE_2D, SHALE_IMAGE_1D, SHALE_IMAGE_3D } shale_image_type;

#define SHALE_ALL_LEVELS UINT32_MAX

typedef struct shale_image_desc {
    const char *label;
    shale_image_type type;
    shale_format format;
    uint32_t size[3]; // width, height and depth; the last two default to 1
    uint32_t layers;  // default 1
    uint32_t levels;  // default 1; SHALE_ALL_LEVELS for the whole mip chain
    uint32_t samples; // 1 (the default), 2, 4, 8 or 16
    // The caller's own memory, aligned to 4, becomes the image, which must be 2D with one layer,
    // level and sample. It must outlast the image, and may be read and written directly between
    // submissions. Without it, an image starts as zeros.
    void *memory;
    size_t row_pitch; // bytes between rows of `memory`; default: no gaps
    uint64_t reserved[4];
} shale_image_desc;

// Any image may be used in any role that its format allows.
SHALE_API shale_status shale_image_create(shale_device *device, const shale_image_desc *desc,
                                          shale_image **image, shale_error *error);

// Command lists that use the image go on working, so memory that it wraps must outlast them too.
SHALE_API void shale_image_destroy(shale_image *image);

// The image's descriptor, with the defaults filled in. It lives as long as the image.
SHALE_API const shale_image_desc *shale_image_query(const shale_image *image);

// A box in one mip level. With only `image` set, it is every layer of the whole of level 0.
typedef struct shale_region {
    shale_image *image;
    shale_aspect aspect; // alone, depth takes 2 bytes if it has 16 bits, else 4; stencil takes 1
    uint32_t level;
    uint32_t layer, layer_count; // the count defaults to the rest
    uint32_t offset[3], size[3]; // in texels; each size defaults to the rest
} shale_region;

// The bytes that the region takes outside an image, where texels (or compressed blocks) lie with
// no gaps, in rows from the top, then slices, then layers. The samples of a multisampled image
// count as layers, all those of one layer together. Gives 0 for an invalid region.
SHALE_API size_t shale_region_bytes(const shale_region *region);

// Copies texels into the region, unconverted. `size` must be shale_region_bytes(region).
SHALE_API shale_status shale_image_write(const shale_region *region, const void *data, size_t size,
                                         shale_error *error);

// Copies texels out of the region, likewise.
SHALE_API shale_status shale_image_read(const shale_region *region, void *data, size_t size,
                                        shale_error *error);

// What a shader or a pass sees of an image. With only `image` set, it is all of it. The shader's
// declaration decides whether it is an array or a cube. Targets and storage images use only the
// first level.
typedef struct shale_view {
    shale_image *image;
    shale_format format; // default: the image's; another must have texels of the same size
    shale_aspect aspect;
    uint32_t level, level_count; // the counts default to the rest
    uint32_t layer, layer_count;
    shale_swizzle swizzle[4]; // for sampled images only
    uint64_t reserved[2];
} shale_view;

#endif
