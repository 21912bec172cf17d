// The methods of textures and buffers, by the values that they give.
#include "execute.h"

// clang-format off
// A texel holds 1000 * level + 100 * layer (or z, or sample) + 10 * y + x.
#define TEXTURES                                                                                                    \
    "[[vk::binding(4)]] Texture2D<float> flat; [[vk::binding(4)]] Texture2DArray<float> layers;"                    \
    "[[vk::binding(4)]] TextureCube<float> cube; [[vk::binding(4)]] TextureCubeArray<float> cubes;"                 \
    "[[vk::binding(5)]] Texture3D<float> volume; [[vk::binding(5)]] RWTexture3D<float> cells;"                      \
    "[[vk::binding(6)]] Texture1D<float> strip; [[vk::binding(6)]] Texture1DArray<float> strips;"                   \
    "[[vk::binding(6)]] RWTexture1DArray<float> notes; [[vk::binding(7)]] Texture2DMS<float> sampled;"              \
    "[[vk::binding(8)]] SamplerState nearest; [[vk::binding(8)]] SamplerComparisonState less;"                      \
    "[[vk::binding(9)]] RWBuffer<float2> pairs; [[vk::binding(9)]] Buffer<float2> read_pairs;"

static const snippet resources[] = {
    {"sampling each shape", TEXTURES,
     "put(strip.SampleLevel(nearest, 0.6, 0)); put(strips.SampleLevel(nearest, float2(0.6, 3), 1)); put(flat.SampleLevel(nearest, float2(0.6, 0.3), 0, int2(-1, 2)));"
     "put(layers.SampleGrad(nearest, float3(0.6, 0.8, 4), float2(0.5, 0), 0)); put(volume.SampleLevel(nearest, float3(0.1, 0.3, 0.9), 0));"
     "put(cube.SampleLevel(nearest, float3(0.1, -1, 0.1), 0)); put(cubes.SampleLevel(nearest, float4(0.1, -1, 0.1, 1), 0));",
     "2 1301 31 1411 310 312 912"},
    {"comparing and gathering", TEXTURES,
     "put(layers.SampleCmpLevel(less, float3(0.6, 0.3, 4), 1000, 1)); put(layers.SampleCmpLevelZero(less, float3(0.6, 0.3, 4), 1000));"
     "put(layers.Gather(nearest, float3(0.5, 0.5, 1))); put(flat.GatherCmp(less, 0.5, 21.5));"
     "put(flat.GatherRed(nearest, 0.5, int2(0, 0), int2(1, 0), int2(0, 1), int2(-1, -1)));",
     "1 0 121 122 112 111 0 1 0 0 11 12 21 0"},
    {"gathering each channel", "[[vk::binding(11)]] Texture2D<uint4> colors; [[vk::binding(8)]] SamplerState nearest;"
     "\n#define BOTH(method) put(colors.method(nearest, 0.5)); put(colors.method(nearest, 0.5, int2(1, 1), int2(0, 0), int2(1, 0), int2(0, 1)));\n",
     "BOTH(Gather) BOTH(GatherRed) BOTH(GatherGreen) BOTH(GatherBlue) BOTH(GatherAlpha) put(colors.GatherRaw(nearest, 0.5));",
     "8 12 4 0 12 0 4 8  8 12 4 0 12 0 4 8  9 13 5 1 13 1 5 9  10 14 6 2 14 2 6 10  11 15 7 3 15 3 7 11  8 12 4 0"},
    {"gathering by offsets that vary", TEXTURES,
     "int2 a = numbers[33] + 32, b = 0; put(flat.Gather(nearest, 0.5, a)); put(flat.GatherCmpRed(less, 0.5, 30, a)); put(flat.GatherCmp(less, 0.5, 15, a, b, b, a));"
     "put(flat.GatherCmpRed(less, 0.5, 15, b, a, b, a)); put(cube.Gather(nearest, float3(0, 0, 1)));",
     "32 33 23 22 1 1 0 0 1 0 0 1 0 1 0 1 421 422 412 411"},
    {"comparing at each kind of level", TEXTURES,
     "float2 at = float2(lane % 2, lane / 2) * 0.5; put(flat.SampleCmp(less, at, 500)); put(flat.SampleCmpBias(less, at, 500, -1));"
     "put(flat.SampleCmpGrad(less, at, 500, 0, 0)); put(flat.SampleCmpGrad(less, at, 500, float2(0.5, 0), 0)); put(flat.CalculateLevelOfDetail(less, at));",
     "1 0 0 1 1", .threads = 4},
    {"clamps and status", TEXTURES,
     "uint status = 0; put(flat.Sample(nearest, 0.6, 0, 1, status)); put(CheckAccessFullyMapped(status)); put(flat.SampleGrad(nearest, 0.6, 0, 0, int2(-1, 0), 1));",
     "1011 1 1010", .threads = 4},
    {"offsets that vary wrap at four bits", TEXTURES,
     "int2 by = int2(numbers[15], numbers[17]); put(flat.SampleLevel(nearest, 0.6, 0, by)); put(layers.SampleLevel(nearest, float3(0.6, 0.1, 2), 1, by));"
     "put(flat.Load(int3(2, 2, 0), by)); put(layers.Load(int4(2, 2, 1, 0), by));",
     "31 1210 31 131"},
    {"offsets from counters and arguments move each level by its own texels",
     TEXTURES "static const int2 steps[] = {0, 0, 1, 0, 0, 1};"
     "float tap(int2 by) { return flat.SampleLevel(nearest, float2(0.3, 0.3), numbers[1] / 2, by); }",
     "[unroll] for (int y = 0; y <= 1; y++) for (uint x = 4; x > 0; x -= 2) { int2 by = int2(x / 2 - 1, y); if (y < numbers[1] || x == 2) put(tap(by)); }"
     "for (int i = 2; i >= 0; i = i - 1) { if (i == numbers[1]) continue; put(tap(steps[i])); if (numbers[i] == 0) break; }",
     "506.5 505.5 515.5 515.5 505.5", "-WX"},
    {"offsets that vary move each level by its own texels", TEXTURES,
     "int2 by = int2(numbers[lane / 3], 0); float2 at = float2(lane % 2, lane / 2) * 0.5; put(flat.Sample(nearest, at, by));"
     "put(flat.SampleGrad(nearest, 0.1, float2(0.5, 0), 0, by)); put(flat.SampleCmpLevelZero(less, 0.1, 0.5, by));"
     "put(flat.SampleLevel(nearest, 0.3, 0.5, by)); put(strip.SampleLevel(nearest, 0.3, 0.5, by.x)); put(flat.SampleCmp(less, at, 1010.5, by));",
     "1010 1001 1 506.5 501.5 0", .threads = 4},
    {"and an offset that varies is a constant of the same value, between any two levels", TEXTURES,
     "float2 at = 0.3 + float2(lane % 2, lane / 2) * 0.37; int2 by = int2(numbers[lane], -numbers[lane]);"
     "put(flat.Sample(nearest, at, by) == flat.Sample(nearest, at, int2(3, -3))); put(frac(flat.Sample(nearest, at, by)) > 0);",
     "1 1", .threads = 4},
    {"loading each shape", TEXTURES,
     "put(strip.Load(int2(1, 1))); put(strips[uint2(2, 3)]); put(layers.mips[1][uint3(1, 0, 2)]); put(volume.Load(int4(1, 1, 1, 0), int3(1, 0, 2)));"
     "put(sampled.Load(int2(1, 2), 3)); put(sampled.sample[2][uint2(3, 0)]); put(read_pairs[2]); put(sampled.GetSamplePosition(1));",
     "1001 302 1201 312 321 203 4 5 0.375 -0.125"},
    {"sizes", TEXTURES,
     "uint w, h, n, levels; strips.GetDimensions(1, w, n, levels); put(uint3(w, n, levels)); cubes.GetDimensions(w, h, n); put(uint3(w, h, n));"
     "volume.GetDimensions(1, w, h, n, levels); put(n); sampled.GetDimensions(w, h, n); put(n); pairs.GetDimensions(w); put(w);"
     "float2 size; flat.GetDimensions(size.x, size.y); put(size);",
     "2 12 2 4 4 2 2 4 4 4 4"},
    {"levels of detail", TEXTURES,
     "float2 at = float2(lane % 2, lane / 2); put(flat.CalculateLevelOfDetail(nearest, at)); put(flat.CalculateLevelOfDetailUnclamped(nearest, at));"
     "put(flat.Sample(nearest, at * 0.5)); put(flat.SampleBias(nearest, at * 0.5, -1));",
     "1 2 1011 22", .threads = 4},
    {"writing", TEXTURES,
     "cells[uint3(1, 2, 3)] += 0.5; put(cells.Load(int3(1, 2, 3))); notes[uint2(0, 5)] = 9; put(notes[uint2(0, 5)]); pairs[1].y = 8; put(pairs[1]);",
     "321.5 9 2 8"},
    {"loading and writing samples", "[[vk::binding(7)]] RWTexture2DMS<float> sampled; [[vk::binding(9)]] Buffer<float2> pairs;",
     "sampled.sample[2][uint2(1, 0)] += 0.5; put(sampled.Load(int2(1, 0), 2)); put(sampled[uint2(1, 3)]); put(pairs.Load(3));", "201.5 31 6 7"},
    {"64-bit texels", "[[vk::binding(12)]] RWTexture2D<uint64_t> wide; [[vk::binding(12)]] RWTexture2D<int64_t> with_sign;",
     "uint2 at = 1; wide[at] = 3ull << 40; uint64_t old; InterlockedAdd(wide[at], 5, old); put(old); put(wide[at]);"
     "InterlockedMin(with_sign[at], -(1ll << 35)); put(with_sign.Load(at));",
     "3298534883328 3298534883333 -34359738368"},
    {"what 64-bit texels lack, and their swizzles",
     "[[vk::binding(12)]] RWTexture2D<uint4> halves; [[vk::binding(15)]] Texture2D<uint64_t4> wide[3];",
     "put(halves[uint2(0, 0)]); for (int i = 0; i < 3; i++) put(wide[i][uint2(0, 0)]);",
     "0 0 0 1  4294967298 0 0 1  4294967298 12884901892 0 1  12884901892 1 4294967298 0"},
    {"texels of 16 bits, and atomics on texels", "[[vk::binding(13)]] RWTexture2D<uint> counts; [[vk::binding(9)]] RWBuffer<min16float2> narrow;",
     "uint old; InterlockedAdd(counts[uint2(1, 0)], lane + 1, old); put(old); InterlockedMax(counts[uint2(1, 0)].x, 8); put(counts[uint2(1, 0)]); put(narrow[2]);",
     "6 10 4 5", .threads = 4},
    {"elements and bytes",
     "[[vk::binding(3)]] RWByteAddressBuffer raw; [[vk::binding(2)]] StructuredBuffer<float3> triples;",
     "raw.Store(0, 1); raw.Store2(4, uint2(2, 3)); raw.Store3(12, uint3(4, 5, 6)); raw.Store4(24, uint4(7, 8, 9, 10)); put(raw.Load2(0)); put(raw.Load3(8)); put(raw.Load4(20));"
     "uint count, stride; raw.GetDimensions(count); put(count); triples.GetDimensions(count, stride); put(uint2(count, stride)); put(triples.Load(1));"
     "raw.Store(64, float2x3(1, 2, 3, 4, 5, 6)); put(raw.Load<float3>(64));",
     "1 2 3 4 5 6 7 8 9 256 16 16 4 5 6 1 4 2"},
    {"an array of resources", "[[vk::binding(14)]] StructuredBuffer<float> several[];", "put(several[NonUniformResourceIndex(lane)][1]);", "5", .threads = 2},
    {"arrays of resources as arguments",
     "[[vk::binding(14)]] StructuredBuffer<float> two[2]; [[vk::binding(14)]] StructuredBuffer<float> several[];"
     "float of_two(StructuredBuffer<float> all[2], int i) { return all[i][1]; } float of_any(StructuredBuffer<float> all[], int i) { return all[i][2]; }",
     "put(of_two(two, 0)); put(of_two(two, numbers[1])); put(of_any(several, numbers[1])); put(of_any(two, numbers[1]));", "1 5 6 6"},
    {"a row of an array of resources as an unbounded array",
     "[[vk::binding(14)]] StructuredBuffer<float> rows[2][1]; float first_of(StructuredBuffer<float> all[] = rows[1]) { return all[0][2]; }",
     "put(first_of(rows[0])); put(first_of(rows[numbers[1]])); put(first_of());", "2 6 6"},
    {"an array of resources returned as an unbounded one",
     "[[vk::binding(14)]] StructuredBuffer<float> two[2]; typedef StructuredBuffer<float> Many[]; Many all() { return two; }"
     "float of_any(Many given, int i) { return given[i][2]; }",
     "put(of_any(all(), 0)); put(of_any(all(), numbers[1]));", "2 6"},
    {"an unbounded array of textures takes another texel type",
     "[[vk::binding(5)]] Texture3D<float> one[1]; float second(Texture3D<float1> all[]) { return all[0][uint3(0, 1, 1)]; }"
     "float first(Texture3D<float> all[]) { return second(all); }",
     "put(second(one)); put(first(one));", "110 110"},
    {"texels of no stated format", "[[vk::binding(9), vk::image_format(\"unknown\")]] RWBuffer<float2> pairs; [[vk::binding(5)]] RWTexture3D<float3> cells;",
     "pairs[0] += 0.5; put(pairs[0]); cells[uint3(0, 1, 1)] *= 2; put(cells[uint3(0, 1, 1)]); uint w, h, d; cells.GetDimensions(w, h, d); put(d);", "0.5 1.5 220 0 0 4"},
    {"a combined sampler takes the texture's shift",
     "[[vk::combinedImageSampler]] Texture2D<float> both : register(t1); [[vk::combinedImageSampler]] SamplerState own : register(s1);",
     "put(both.SampleLevel(own, 0.375, 0));", "11", "-fvk-t-shift 3 0"},
    {"a texture with its sampler", "[[vk::binding(4)]] vk::SampledTexture2D<float> both;",
     "put(both.SampleLevel(float2(0.5, 0.375), 0)); put(both.Load(int3(1, 1, 1)));", "11.5 1011"},
    {"combined and typed by attribute",
     "[[vk::combinedImageSampler]] [[vk::binding(4)]] Texture2D<min16float> both; [[vk::combinedImageSampler]] [[vk::binding(4)]] SamplerState own;"
     "[[vk::binding(9), vk::image_format(\"rg32f\")]] RWBuffer<half2> halves;",
     "put(both.SampleLevel(own, float2(0.5, 0.375), 0)); put(halves[3]);", "11.5 6 7"},
    {"queues",
     "struct Item { bool flag; float x; }; [[vk::binding(3), vk::counter_binding(10)]] AppendStructuredBuffer<Item> queue;"
     "[[vk::binding(3), vk::counter_binding(10)]] ConsumeStructuredBuffer<Item> taken;"
     "[[vk::binding(3), vk::counter_binding(10)]] RWStructuredBuffer<Item> items; uint grow(RWStructuredBuffer<Item> b) { return b.IncrementCounter(); }",
     "Item a = {true, 4}, b = {false, 5}; queue.Append(a); queue.Append(b); put(taken.Consume().x); put(taken.Consume().flag);"
     "put(grow(items)); put(grow(items)); put(items.DecrementCounter());",
     "5 1 0 1 1"},
};
// clang-format on

enum { SIDE = 4, LAYERS = 12 };

static shale_image *numbered_image(rig *bench, shale_image_desc desc) {
    desc.format = SHALE_FORMAT_R32F;
    shale_image *picture = rig_image(bench, &desc, NULL);
    for (uint32_t level = 0; level < MAX(desc.levels, 1); level++) {
        float texels[LAYERS * SIDE * SIDE];
        shale_region region = {picture, .level = level};
        uint32_t width = SIDE >> level, height = MAX(desc.size[1] >> level, 1);
        for (uint32_t i = 0; i < COUNT_OF(texels); i++) {
            uint32_t number =
                1000 * level + 100 * (i / width / height) + 10 * (i / width % height) + i % width;
            texels[i] = (float)number;
        }
        rig_require(bench,
                    shale_image_write(&region, texels, shale_region_bytes(&region), &bench->error));
    }
    return picture;
}

static shale_image *small_image(rig *bench, shale_format format, const void *texels) {
    return rig_image(bench, &(shale_image_desc){.format = format, .size = {2, 2}}, texels);
}

Test(execute, resources) {
    static const shale_image_desc images[] = {
        {.size = {SIDE, SIDE}, .layers = LAYERS, .levels = 2},
        {.type = SHALE_IMAGE_3D, .size = {SIDE, SIDE, SIDE}, .levels = 2},
        {.type = SHALE_IMAGE_1D, .size = {SIDE}, .layers = LAYERS, .levels = 2},
        {.size = {SIDE, SIDE}, .samples = 4},
    };
    static const float pairs[] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const uint32_t halves[16] = {2, 1, 4, 3};
    static const uint8_t colors[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    enum { OTHERS = 11 };
    rig *bench = rig_open(NULL);
    shale_binding bindings[OTHERS + COUNT_OF(images)] = {
        {.binding = 8,
         .sampler = {.mag_filter = SHALE_FILTER_NEAREST,
                     .min_filter = SHALE_FILTER_NEAREST,
                     .compare = SHALE_COMPARE_LESS}},
        {.binding = 9,
         .buffer = {rig_buffer(bench, pairs, sizeof pairs)},
         .texel_format = SHALE_FORMAT_RG32F},
        {.binding = 10, .buffer = {rig_buffer(bench, NULL, sizeof(uint32_t))}},
        {.binding = 11, .view = {small_image(bench, SHALE_FORMAT_RGBA8U, colors)}},
        {.binding = 12, .view = {small_image(bench, SHALE_FORMAT_R64U, NULL)}},
        {.binding = 13, .view = {small_image(bench, SHALE_FORMAT_R32U, NULL)}},
        {.binding = 14, .buffer = {rig_buffer(bench, pairs, sizeof pairs / 2)}},
        {.binding = 14, .element = 1, .buffer = {rig_buffer(bench, pairs + 4, sizeof pairs / 2)}},
        {.binding = 15, .view = {small_image(bench, SHALE_FORMAT_R64U, halves)}},
        {.binding = 15, .element = 1, .view = {small_image(bench, SHALE_FORMAT_RG64U, halves)}},
        {.binding = 15,
         .element = 2,
         .view = {small_image(bench, SHALE_FORMAT_RG64U, halves),
                  .swizzle = {SHALE_SWIZZLE_G, SHALE_SWIZZLE_A, SHALE_SWIZZLE_R, SHALE_SWIZZLE_B}}},
    };
    for (uint32_t i = 0; i < COUNT_OF(images); i++)
        bindings[OTHERS + i] =
            (shale_binding){.binding = 4 + i, .view = {numbered_image(bench, images[i])}};
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        run_snippet(bench, resources[i], bindings, COUNT_OF(bindings));
    rig_close(bench);
}

void cover_resources(coverage *seen) {
    cover_snippets(seen, resources, COUNT_OF(resources));
}
