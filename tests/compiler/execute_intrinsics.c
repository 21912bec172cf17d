// Intrinsics, by the values that they give. tests/numerics has the last bits.
#include "execute.h"

#include <stdio.h>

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
    {"limits by family", "",
     "int i = -numbers[3]; uint u = i; float f = i; put(abs(i)); put(abs(u)); put(abs(f)); put(min(i, 2)); put(min(u, 2)); put(min(f, 2));"
     "put(max(i, 2)); put(max(u, 2)); put(max(f, 2)); put(clamp(i, -1, 5)); put(clamp(u, 1, 5)); put(clamp(f, -1, 5)); put(sign(i)); put(sign(u));",
     "3 4294967293 3 -3 2 -3 2 4294967293 2 -1 5 -1 -1 1"},
    {"rounding and blending", "",
     "float2 v = float2(2.5, -1.25) * numbers[1]; put(floor(v)); put(ceil(v)); put(round(v)); put(trunc(v)); put(frac(v));"
     "put(lerp(2, 10, v)); put(step(2.5, v)); put(smoothstep(2, 4, v));",
     "2 -2 3 -1 2 -1 2 -1 0.5 0.75 22 -8 1 0 0.15625 0"},
    {"powers", "",
     "float x = numbers[4]; put(sqrt(x)); put(rsqrt(x)); put(pow(x, 1.5)); put(exp(x)); put(exp2(x)); put(log(x)); put(log2(x)); put(rcp(x));"
     "put(mad(x, 2, 3)); put(mad((int)x, -2, 3)); put(fma((double)x + 1.0l / 1073741824, 1073741824.0l, -4294967296.0l));",
     "2 0.5 8 ~54.59815 16 ~1.3862944 2 0.25 11 -5 1"},
    {"angles", "",
     "float x = numbers[1] / 2; put(sin(x)); put(cos(x)); put(asin(x)); put(acos(x)); put(atan(x)); put(atan2(x, -1)); put(sinh(x)); put(cosh(x)); put(tanh(x));",
     "~0.47942554 ~0.87758256 ~0.52359878 ~1.04719755 ~0.46364761 ~2.67794504 ~0.52109531 ~1.12762597 ~0.46211716"},
    {"vectors", "",
     "float2 v = float2(3, 4) * numbers[1]; put(dot(v, float2(1, 10))); put(dot((int2)v, -1)); put(length(v)); put(distance(v, float2(3, 1)));"
     "put(normalize(float2(0, v.y))); put(cross(float3(v, 0), float3(0, 0, 1))); put(reflect(v, float2(0, -1))); put(refract(float2(0, -1), float2(0, 1), v.y));"
     "put(dot2add((half2)v, half2(0.5, 2), 100));",
     "43 -7 5 3 0 1 4 -3 0 3 -4 0 -1 109.5", "-enable-16bit-types"},
    {"products of float matrices", "",
     "float2x3 m = {numbers[1], 2, 3, 4, 5, 6}; float2x2 square = mul(m, transpose(m)); put(square[1]); put(mul(m, float3(1, 0, 2))); put(mul(float2(1, 10), m));"
     "put(mul(2, m)[1]); put(mul(m[0], m[1])); float1x1 one = numbers[7]; put(determinant(one)); put(transpose((float1x2)m)[1][0]);",
     "32 77 7 16 41 52 63 8 10 12 32 7 2"},
    {"bools", "",
     "bool2 b = bool2(numbers[0], numbers[1]); put(any(b)); put(all(b)); put(and(b, true)); put(or(b, false)); put(select(b, 5, int2(6, 7)));"
     "put(any(float2x2(0, 0, 0, numbers[1]))); put(all(int2x2(1, 2, 3, numbers[0])));",
     "1 0 0 1 0 1 6 5 1 0"},
    {"outputs of matrices and swizzles", "",
     "float2x2 m = {1.5, -2.25, numbers[12], 0}, whole, exponent, s, c; put(modf(m, whole)[0]); put(whole[0]); put(frexp(m, exponent)[1]); put(exponent[1]);"
     "sincos(m, s, c); put(c._22); int3 v = 0; modf(m[0], v.zx); put(v); uint2x2 low, high; asuint((double2x2)m, low, high); put(high._11);",
     "0.5 -0.25 1 -2 0.75 0 4 0 1 -2 0 1 1073217536"},
    {"bits of each width", "",
     "uint u = numbers[6]; put(asfloat(u << 28 >> 1 | 0x0F800000)); put(asint(-numbers[2])); put(asuint(numbers[1])); put(asfloat16(uint16_t(u << 12)));"
     "put(asuint16(float16_t(u))); put(reversebits(u)); put(reversebits((uint16_t)u)); put(reversebits((uint64_t)u) >> 60);"
     "uint64_t wide = (uint64_t)u << 31; put(countbits(wide | 1)); put(firstbitlow(wide)); put(firstbithigh(-(int64_t)wide));",
     "1 -1073741824 1065353216 512 17920 1610612736 24576 6 3 32 33", "-enable-16bit-types"},
    {"products of bytes", "",
     "uint x = 0xFF020300 | (uint)numbers[1]; put(dot4add_u8packed(x, 0x02010101, 5)); put(dot4add_i8packed(x, 0x02010101, 5));"
     "put(pack_s8(int4(-1, 2, 0, 0))); put(unpack_u8u32(x)); put(unpack_s8s16(x));",
     "521 9 767 1 3 2 255 1 3 2 -1", "-enable-16bit-types"},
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
    {"more votes", "",
     "put(WaveIsFirstLane()); put(WaveActiveAnyTrue(lane == 2)); put(WaveActiveAllTrue(lane != 2)); put(WaveActiveCountBits(lane % 2));"
     "put(WavePrefixCountBits(lane % 2)); put(IsHelperLane()); if (lane == 7) put(WaveIsFirstLane());",
     "0 1 0 4 3 0 1", .threads = 8},
    {"reductions by family", "",
     "int i = lane - 2; put(WaveActiveMin(i)); put(WaveActiveMin((uint)i)); put(WaveActiveMin(i * 0.5)); put(WaveActiveMax(i)); put(WaveActiveMax((uint)i));"
     "put(WaveActiveMax(i * 0.5)); put(WaveActiveBitAnd(lane | 8)); put(WaveActiveBitOr(lane * 2)); put(WaveActiveBitXor(lane + 1)); put(WavePrefixProduct(lane + 1.5));",
     "-2 0 -1 1 4294967295 0.5 8 6 4 13.125", .threads = 4},
    {"reading other lanes", "struct S { float2x2 m; bool b; };",
     "S s = {lane, 2, 3, 4, lane == 2}; put(WaveReadLaneAt(s, 2).m[0]); put(WaveReadLaneAt(s, 2).b); put(WaveReadLaneFirst(lane + 5));"
     "put(QuadReadAcrossX(lane)); put(QuadReadAcrossY(lane)); put(QuadReadAcrossDiagonal(lane));",
     "2 2 1 5 6 5 4", .threads = 8},
    {"a lane of a quad that is not a constant", "", "put(QuadReadLaneAt(lane, numbers[2]));", "6", "-fspv-target-env=vulkan1.1", 8},
    {"derivatives", "",
     "float x = lane % 2, y = lane / 2, v = x * y * 4 + x - 2 * y; put(ddx(v)); put(ddy(v)); put(fwidth(v)); put(ddx_coarse(v)); put(ddy_coarse(v));"
     "put(ddx_fine(v)); put(ddy_fine(v)); put(ddx((double)v)); put(ddy((float16_t)v)); put(ddx(float2x2(0, 0, v, 3 * v))[1]);",
     "1 -2 3 1 -2 5 2 1 -2 1 3", "-enable-16bit-types", 4},
    {"barriers that wait", "groupshared uint words[3]; [[vk::binding(3)]] globallycoherent RWStructuredBuffer<uint> cells;"
     "void wait(MEMORY_TYPE_FLAG memory) { Barrier(memory, GROUP_SYNC | GROUP_SCOPE); }",
     "if (lane == 0) words[0] = 1; GroupMemoryBarrierWithGroupSync(); put(words[0]); if (lane == 0) cells[0] = 2; DeviceMemoryBarrierWithGroupSync(); put(cells[0]);"
     "if (lane == 0) words[1] = 3; wait(GROUP_SHARED_MEMORY); put(words[1]);"
     "if (lane == 0) cells[1] = 4; Barrier(cells, GROUP_SYNC | DEVICE_SCOPE); put(cells[1]);",
     "1 2 3 4", .threads = 128},
    {"WaveSize only warns, as in DXC", "[WaveSize(8)]", "put(WaveGetLaneCount()); put(WaveActiveSum(lane));", "32 120", .threads = 16},
    {"barriers without a wait", "groupshared uint word;",
     "word = 5; GroupMemoryBarrier(); DeviceMemoryBarrier(); AllMemoryBarrier(); AllMemoryBarrierWithGroupSync(); put(word);", "5"},
    {"partitions", "",
     "uint4 same = WaveMatch(lane % 3); put(same.x); put(WaveMultiPrefixSum(lane, same)); put(WaveMultiPrefixProduct(lane + 1, same));"
     "put(WaveMultiPrefixBitOr(1u << lane, same)); put(WaveMultiPrefixCountBits(lane > 2, same));"
     "put(WaveMultiPrefixBitAnd(lane | 2, same)); put(WaveMultiPrefixBitXor(lane | 2, same)); put(WaveMatch(bool2(lane > 3, lane % 2)).x);",
     "146 5 10 18 1 2 5 160", .threads = 8},
};

// Takes `cell` from 0 through each operation, and puts what each found there.
#define EACH_ATOMIC(on, suffix, cell)                                                                                \
    on "Add" suffix "(" cell ", 13); " on "And" suffix "(" cell ", 6, old); put(old);"                               \
    on "Or" suffix "(" cell ", 5, old); put(old);" on "Xor" suffix "(" cell ", 3, old); put(old);"                   \
    on "Min" suffix "(" cell ", -2, old); put(old);" on "Max" suffix "(" cell ", (int)9, old); put(old);"            \
    on "Exchange" suffix "(" cell ", 7, old); put(old);" on "CompareStore" suffix "(" cell ", 7, 8);"                \
    on "CompareExchange" suffix "(" cell ", 7, 1, old); put(old);" on "Add" suffix "(" cell ", 0, old); put(old);"
#define RAW "[[vk::binding(3)]] RWByteAddressBuffer raw;"

static const snippet atomics[] = {
    {"in groupshared memory", "groupshared int2 pair;", "int old;" EACH_ATOMIC("Interlocked", "", "pair.y"), "13 4 5 6 -2 9 8 8"},
    {"without a sign", "groupshared uint word;", "uint old;" EACH_ATOMIC("Interlocked", "", "word"), "13 4 5 6 6 9 8 8"},
    {"of 64 bits", "struct S { int a; int64_t b; }; [[vk::binding(3)]] RWStructuredBuffer<S> cells;",
     "int64_t old;" EACH_ATOMIC("Interlocked", "", "cells[1].b"), "13 4 5 6 -2 9 8 8"},
    {"in a raw buffer", RAW, "int old;" EACH_ATOMIC("raw.Interlocked", "", "4"), "13 4 5 6 -2 9 8 8"},
    {"of 64 bits in a raw buffer", RAW, "int64_t old;" EACH_ATOMIC("raw.Interlocked", "64", "8"), "13 4 5 6 -2 9 8 8"},
    {"a literal has no sign there", RAW, "raw.Store(0, -2); raw.InterlockedMax(0, 9); put(raw.Load<int>(0));", "-2"},
    {"floats", RAW "[[vk::binding(2)]] RWStructuredBuffer<float> cells;",
     "float old; raw.InterlockedCompareStoreFloatBitwise(0, 0, 1.5); raw.InterlockedCompareExchangeFloatBitwise(0, 1.5, 2.5, old); put(old); put(raw.Load<float>(0));"
     "InterlockedAdd(cells[3], 0.5); InterlockedExchange(cells[3], 9, old); put(old); put(cells[3]);",
     "1.5 2.5 3.5 9"},
    {"floats compared by their bits", "struct S { float a; float3 v[2]; }; [[vk::binding(2)]] RWStructuredBuffer<S> s;",
     "int i = numbers[1]; float old; InterlockedCompareExchangeFloatBitwise(s[i].v[i].z, 22, 0.5, old); put(old); put(s[1].v[1]);"
     "InterlockedCompareStoreFloatBitwise(s[0].a, -0.0, 7); put(s[0].a); InterlockedCompareStoreFloatBitwise(s[0].a, 0, 8); put(s[0].a);",
     "22 20 21 0.5 0 8"},
    {"from several lanes", RAW,
     "uint old; float was; raw.InterlockedExchange(0, lane + 5, old); put(old); raw.InterlockedMin(4, -(int)lane); put(asint(raw.Load(4)));"
     "raw.InterlockedExchangeFloat(8, lane * 0.5, was); put(was); uint64_t big; raw.InterlockedAdd64(16, 1ull << 32, big); put(big >> 32);"
     "raw.InterlockedCompareExchange(24, lane, lane + 1, old); put(old);",
     "7 -3 1 3 3", .threads = 4},
};

static const snippet printing = {"printing", "",
    "printf(\"%g\", numbers[2]); assert(numbers[1] == 1); put(1); assert(numbers[1] % 2 == 0);\n"
    "if (numbers[1]) errorf(\"lost %u\", 7u);\nif (numbers[1]) abort();\nif (numbers[0]) abort();", "1"};
// clang-format on

Test(execute, arithmetic) {
    run_snippets(arithmetic, COUNT_OF(arithmetic));
}

Test(execute, waves) {
    run_snippets(waves, COUNT_OF(waves));
}

Test(execute, atomics) {
    run_snippets(atomics, COUNT_OF(atomics));
}

enum { PRINTED_BYTES = 32 };

static void keep_text(void *printed, const shale_invocation *printer, const char *text) {
    (void)printer;
    snprintf(printed, PRINTED_BYTES, "%s", text);
}

Test(execute, printing_and_failing) {
    static const char *const failures[] = {"numbers[1] % 2 == 0", "lost 7", "abort()"};
    char printed[PRINTED_BYTES] = "";
    shale_debug_desc debug = {.print = keep_text, .user = printed};
    rig *bench = rig_open(&(shale_device_desc){.debug = &debug});
    run_snippet(bench, printing, NULL, 0);
    cr_expect_str_eq(printed, "2");
    size_t count;
    const shale_finding *findings = shale_debug_findings(bench->device, &count);
    cr_assert_eq(count, COUNT_OF(failures));
    for (size_t i = 0; i < count; i++)
        cr_expect(findings[i].check == SHALE_CHECK_ASSERT &&
                      strstr(findings[i].message, failures[i]),
                  "%s", findings[i].message);
    rig_close(bench);
}

void cover_intrinsics(coverage *seen) {
    cover_snippets(seen, arithmetic, COUNT_OF(arithmetic));
    cover_snippets(seen, waves, COUNT_OF(waves));
    cover_snippets(seen, atomics, COUNT_OF(atomics));
    cover_snippets(seen, &printing, 1);
}
