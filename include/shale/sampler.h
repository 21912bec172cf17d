// How shaders see images: samplers, and the swizzles of views.
#ifndef SHALE_SAMPLER_H
#define SHALE_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

// The incoming value is on the left: LESS passes if it is less than the stored one.
typedef enum shale_compare_op {
    SHALE_COMPARE_DEFAULT, // each descriptor says what this means
    SHALE_COMPARE_NEVER,
    SHALE_COMPARE_LESS,
    SHALE_COMPARE_EQUAL,
    SHALE_COMPARE_LESS_EQUAL,
    SHALE_COMPARE_GREATER,
    SHALE_COMPARE_NOT_EQUAL,
    SHALE_COMPARE_GREATER_EQUAL,
    SHALE_COMPARE_ALWAYS
} shale_compare_op;

typedef enum shale_filter { SHALE_FILTER_LINEAR, SHALE_FILTER_NEAREST } shale_filter;

typedef enum shale_mip_mode {
    SHALE_MIP_LINEAR,
    SHALE_MIP_NEAREST,
    SHALE_MIP_NONE // only the view's first level is read
} shale_mip_mode;

typedef enum shale_address_mode {
    SHALE_ADDRESS_REPEAT,
    SHALE_ADDRESS_MIRROR,
    SHALE_ADDRESS_CLAMP,
    SHALE_ADDRESS_BORDER,
    SHALE_ADDRESS_MIRROR_ONCE // mirrors about zero, then clamps
} shale_address_mode;

// Each serves float and integer formats alike.
typedef enum shale_border {
    SHALE_BORDER_TRANSPARENT_BLACK,
    SHALE_BORDER_OPAQUE_BLACK,
    SHALE_BORDER_OPAQUE_WHITE
} shale_border;

enum { SHALE_MAX_ANISOTROPY = 16 };

// A zeroed one is trilinear and repeats.
typedef struct shale_sampler_desc {
    const char *label; // names the sampler in messages
    shale_filter mag_filter, min_filter;
    shale_mip_mode mip;
    shale_address_mode address[3]; // along u, v and w
    shale_border border;
    shale_compare_op compare; // for shaders that compare; the default is LESS_EQUAL
    float lod_bias;
    float min_lod;
    float max_lod; // applies only if `has_max_lod` is set, because 0 is a useful limit
    bool has_max_lod;
    uint32_t max_anisotropy; // 0 and 1 are off
    bool unnormalized;       // coordinates count texels of the first level
    uint64_t reserved[4];
} shale_sampler_desc;

// What a view gives for one component of a texel.
typedef enum shale_swizzle {
    SHALE_SWIZZLE_IDENTITY,
    SHALE_SWIZZLE_ZERO,
    SHALE_SWIZZLE_ONE,
    SHALE_SWIZZLE_R,
    SHALE_SWIZZLE_G,
    SHALE_SWIZZLE_B,
    SHALE_SWIZZLE_A
} shale_swizzle;

#endif
