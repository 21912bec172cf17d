// Texels to and from lanes, for any uncompressed format: what render targets and vertex fetch use.
//
// There are two steps. Memory holds texels, which load into "words": words[w] has the w-th 32 bits
// of each lane's texel, zero-extended. Words decode into channels, which are floats or integers as
// the format has it. kernels/channel.h has the second step inline, a vector at a time.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "image/format.h"

typedef struct texel_codec {
    // `count` texels of `bytes` bytes, end to end, in the first lanes. No other byte is touched.
    void (*load)(const void *texels, uint32_t bytes, uint32_t count, lanes words[TEXEL_WORDS]);
    void (*store)(void *texels, uint32_t bytes, uint32_t count, const lanes words[TEXEL_WORDS]);

    // Each lane's texel is at its unsigned byte offset from `base`. Only lanes whose bit is set in
    // `active` touch memory; the others load zeros. Stores go in order of lane.
    void (*gather)(const void *base, const lanes *offsets, uint64_t active, uint32_t bytes,
                   lanes words[TEXEL_WORDS]);
    void (*scatter)(void *base, const lanes *offsets, uint64_t active, uint32_t bytes,
                    const lanes words[TEXEL_WORDS]);

    // A NULL channel is skipped, or encoded as zero bits. One that the format lacks decodes as 0,
    // or as 1 if it is alpha. Integers that do not fit their channel are clamped.
    void (*decode)(const shale_format_info *format, const lanes words[TEXEL_WORDS],
                   lanes *const channels[TEXEL_CHANNELS]);
    void (*encode)(const shale_format_info *format, const lanes *const channels[TEXEL_CHANNELS],
                   lanes words[TEXEL_WORDS]);

    // Encodes the means of a batch of texels in the format `to`. The words of their `samples` are
    // `pitch` bytes apart, and the result may replace the first.
    void (*average)(const shale_format_info *from, const lanes *words, size_t pitch,
                    uint32_t samples, const shale_format_info *to, lanes means[TEXEL_WORDS]);
} texel_codec;

// From a kernel, use KERNEL_NAME(texel_codec).
DECLARE_PER_ISA(const texel_codec, texel_codec);

// Whether every texel would be encoded as it was before it was decoded, and so is its own mean.
static inline bool format_keeps_codes(const shale_format_info *format) {
    shale_channel_type type = format->channels[0].type;
    return (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SRGB) && !format->has_depth &&
           !format->compressed && format->channels[0].bits == 8;
}

// Encodes one texel from four floats or integers, given as their bits. Any float mode will do.
void texel_encode(const shale_format_info *format, const uint32_t channels[TEXEL_CHANNELS],
                  uint32_t words[TEXEL_WORDS]);
