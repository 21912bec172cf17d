// Intrinsics and resource methods, by the values that they give. tests/numerics has the last bits.
#include "execute.h"

// clang-format off
static const snippet arithmetic[] = {
    {"saturate", "",
     "float n = numbers[0] / numbers[0]; put(saturate(float4(-1, 0.25, 2, n))); put(saturate(double2(n, 1.5)));"
     "put(saturate(float16_t2(n, 0.5))); float2x2 m = saturate(float2x2(n, 3, -3, 0.75)); put(m[0]); put(m[1]);",
     "0 0.25 1 0 0 1 0 0.5 0 1 0 0.75", "-enable-16bit-types"},
    {"halves in words", "",
     "uint high = (uint)numbers[7] << 16; put(f16tof32(high | 0x3C00)); put(f16tof32(uint4(0xC100, 1, 0x7C00, 0x7E01) | high));"
     "put(f32tof16(float3(1, -2.5, 1e9) * numbers[1]));",
     "1 -2.5 0x1p-24 inf nan 15360 49408 31743"},
    {"radians and degrees", "",
     "put(radians(float2(180, -90) * numbers[1])); put(degrees(numbers[1])); put(radians(float16_t(180))); put(degrees(float16_t2(1, 2)));",
     "~3.1415927 ~-1.5707964 ~57.29578 3.140625 57.28125 114.5625", "-enable-16bit-types"},
    {"parts of floats", "",
     "float e, whole; put(frexp(numbers[12], e)); put(e); put(modf(-2.75, whole)); put(whole); put(ldexp(3.0f, 2.0f)); put(fmod(-7.5, 2));"
     "float s, c; sincos(numbers[1], s, c); put(s); put(c); put(tan(numbers[1])); put(log10(numbers[10])); put(sign(float2(-3, 0)));",
     "0.75 4 -0.75 -2 12 -1.5 ~0.84147098 ~0.54030231 ~1.5574077 ~1 -1 0"},
    {"classes of floats", "",
     "float4 v = float4(1, 1e-40, 1 / numbers[0], numbers[0] / numbers[0]); put(isfinite(v)); put(isinf(v)); put(isnan(v)); put(isnormal(v));",
     "1 1 0 0 0 0 1 0 0 0 0 1 1 0 0 0"},
    {"geometry", "",
     "put(faceforward(float2(1, 2), float2(1, 0), float2(1, 0))); put(determinant(float3x3(2, 0, 0, 0, 3, 1, 0, 1, 1)));"
     "put(lit(0.5, 0.5, 3)); put(lit(-1, 0.5, 3)); put(dst(float4(1, 2, 3, 4), float4(5, 6, 7, 8)));"
     "int2x3 m = {1, 2, 3, 4, 5, 6}; put(mul(m, int3(1, 0, 2))); put(mul(int2(1, 10), m)); put(transpose(m)[2]);",
     "-1 -2 4 1 0.5 0.125 1 1 0 0 1 1 12 3 8 7 16 41 52 63 3 6"},
    {"bytes", "",
     "put(pack_u8(uint4(1, 2, 3, 260))); put(pack_clamp_u8(int4(-5, 300, 0, 1))); put(pack_clamp_s8(int4(-200, 200, 0, 0)));"
     "put(unpack_s8s32(0x80FF0102)); put(unpack_u8u16(0x80FF0102)); put(msad4(0x00030201, uint2(0x04030201, 0x08070605), 10));"
     "put(AddUint64(uint2(0xFFFFFFFF, 1), uint2(2, 3))); put(D3DCOLORtoUBYTE4(float4(0, 0.5, 1, 1)));",
     "67305985 16842496 32640 2 1 -1 -128 2 1 255 128 10 13 16 19 1 5 255 127 0 255", "-enable-16bit-types"},
    {"bits", "",
     "uint low, high; asuint(1.5l * numbers[1], low, high); put(high); put(asdouble(low, high + 0x100000)); put(asint16(float16_t(-2)));"
     "put(firstbithigh((uint64_t)numbers[1] << 40)); put(firstbitlow((uint)numbers[0])); put(firstbithigh(-(int)numbers[9])); put(countbits(uint16_t(7)));",
     "1073217536 3 -16384 40 4294967295 3 3", "-enable-16bit-types"},
};

static const snippet waves[] = {
    {"votes", "",
     "put(WaveGetLaneCount()); put(WaveActiveBallot(lane != 1).xy); put(WaveActiveAllEqual(double4(1, 2, 3, 4)));"
     "put(WaveActiveAllEqual(float2x2(1, lane, 2, 3))[0]); put(QuadAny(lane == 0)); put(QuadAll(lane == 0)); put(QuadAll(lane > 0));",
     "32 253 0 1 1 1 1 1 0 0 0 1", .threads = 8},
    {"arithmetic", "", "put(WaveActiveProduct(lane + 1)); put(QuadReadLaneAt(lane * 10, 1)); if (lane % 2) put(WavePrefixSum(lane));",
     "40320 50 9", .threads = 8},
    {"WaveSize only warns, as in DXC", "[WaveSize(8)]", "put(WaveGetLaneCount()); put(WaveActiveSum(lane));", "32 120", .threads = 16},
    {"barriers without a wait", "groupshared uint word;",
     "word = 5; GroupMemoryBarrier(); DeviceMemoryBarrier(); AllMemoryBarrier(); AllMemoryBarrierWithGroupSync(); put(word);", "5"},
    {"partitions", "",
     "uint4 same = WaveMatch(lane % 3); put(same.x); put(WaveMultiPrefixSum(lane, same)); put(WaveMultiPrefixProduct(lane + 1, same));"
     "put(WaveMultiPrefixBitOr(1u << lane, same)); put(WaveMultiPrefixCountBits(lane > 2, same));",
     "146 5 10 18 1", .threads = 8},
    {"raw atomics", "[[vk::binding(3)]] RWByteAddressBuffer raw;",
     "uint old; float was; raw.InterlockedExchange(0, lane + 5, old); put(old); raw.InterlockedMin(4, -(int)lane); put(asint(raw.Load(4)));"
     "raw.InterlockedExchangeFloat(8, lane * 0.5, was); put(was); uint64_t big; raw.InterlockedAdd64(16, 1ull << 32, big); put(big >> 32);"
     "raw.InterlockedCompareExchange(24, lane, lane + 1, old); put(old);",
     "7 -3 1 3 3", .threads = 4},
};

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

Test(execute, arithmetic) {
    run_snippets(arithmetic, COUNT_OF(arithmetic));
}

Test(execute, waves) {
    run_snippets(waves, COUNT_OF(waves));
}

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

Test(execute, resources) {
    static const shale_image_desc images[] = {
        {.size = {SIDE, SIDE}, .layers = LAYERS, .levels = 2},
        {.type = SHALE_IMAGE_3D, .size = {SIDE, SIDE, SIDE}, .levels = 2},
        {.type = SHALE_IMAGE_1D, .size = {SIDE}, .layers = LAYERS, .levels = 2},
        {.size = {SIDE, SIDE}, .samples = 4},
    };
    static const float pairs[] = {0, 1, 2, 3, 4, 5, 6, 7};
    rig *bench = rig_open(NULL);
    shale_binding bindings[3 + COUNT_OF(images)] = {
        {.binding = 8,
         .sampler = {.mag_filter = SHALE_FILTER_NEAREST,
                     .min_filter = SHALE_FILTER_NEAREST,
                     .compare = SHALE_COMPARE_LESS}},
        {.binding = 9,
         .buffer = {rig_buffer(bench, pairs, sizeof pairs)},
         .texel_format = SHALE_FORMAT_RG32F},
        {.binding = 10, .buffer = {rig_buffer(bench, NULL, sizeof(uint32_t))}},
    };
    for (uint32_t i = 0; i < COUNT_OF(images); i++)
        bindings[3 + i] =
            (shale_binding){.binding = 4 + i, .view = {numbered_image(bench, images[i])}};
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        run_snippet(bench, resources[i], bindings, COUNT_OF(bindings));
    rig_close(bench);
}
