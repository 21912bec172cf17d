// The table of intrinsics and resource methods, and the reader of its signatures.
//
// Parameters after "[" may be left out. A type is an HLSL type, or one of these:
//   T       the arguments' common type      S, T3   a scalar, or 3, of T's components
//   boolT   bools in the shape of T         U       any type, kept as it is
//   E       the resource's element          E4      4 of its components
//   floatD  a coordinate, without a layer   floatC  with its layer     intL  and its mip level
//   Sampler either kind of sampler          SamplerCmp  one that compares
// A cube has no "offset", and a combined texture no "sampler". Lowerings find the parameters of a
// method by name.
#include "compiler/tree/intrinsic.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

enum {
    FLOATS = TAKES_FLOAT,
    REALS = TAKES_FLOAT | TAKES_DOUBLE,
    INTEGERS = TAKES_INTEGER,
    NUMBERS = REALS | INTEGERS,
    ANY = NUMBERS | TAKES_BOOL,
    VECTORS = FLOATS | ONLY_VECTORS,

    SHARED = SpvMemorySemanticsWorkgroupMemoryMask,
    DEVICE = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask,
    RAW = RESOURCE_RAW,
    RW = RESOURCE_WRITABLE,
    MIPS = RESOURCE_MIPS,
    MS = RESOURCE_MULTISAMPLED,
};

// clang-format off
#define GLSL(signature, takes, code) {signature, LOWER_glsl, takes, {GLSLstd450##code}}
#define GLSL_BY_FAMILY(signature, real, with_sign, without) \
    {signature, LOWER_glsl, NUMBERS, {GLSLstd450##real, GLSLstd450##with_sign, GLSLstd450##without}}
#define WAVE(signature, takes, scan, real, with_sign, without)           \
    {signature, LOWER_##scan, takes, {SpvOpGroupNonUniform##real,        \
     SpvOpGroupNonUniform##with_sign, SpvOpGroupNonUniform##without}}
#define WAVE_BITS(signature, scan, code) WAVE(signature, INTEGERS, scan, code, code, code)
#define ATOMIC_CODES(real, with_sign, without) {real, SpvOpAtomic##with_sign, SpvOpAtomic##without}
#define ATOMIC(name, parameters, real, with_sign, without)                                       \
    {"void Interlocked" name "(ref T dest, " parameters ")", LOWER_atomic, NUMBERS,              \
     ATOMIC_CODES(real, with_sign, without)},                                                    \
    RAW_ATOMIC(name, parameters, NUMBERS, real, with_sign, without)
#define RAW_ATOMIC(name, parameters, takes, real, with_sign, without)                            \
    {"void Interlocked" name "(uint address, " parameters ")", LOWER_atomic_raw, takes,          \
     ATOMIC_CODES(real, with_sign, without), RAW | RW}
#define INTEGER_ATOMIC(name, parameters, real, with_sign, without) \
    ATOMIC(name, parameters, real, with_sign, without),            \
    RAW_ATOMIC(name "64", parameters, INTEGERS, real, with_sign, without)
#define EVALUATE(rest, point)                                              \
    {"T EvaluateAttribute" rest, LOWER_interpolate, NUMBERS | WHOLE_MATRIX, \
     {GLSLstd450InterpolateAt##point}}
#define FACTORS(name, edges, scale, inside, code)                                             \
    {"void Process" name "(" edges " raw, " scale " scale, out " edges " edges, out " inside  \
     " inside, out " inside " unrounded)", LOWER_patch_factors, 0, {GLSLstd450##code}}
#define PATCH_FACTORS(domain, ...)                       \
    FACTORS(domain "TessFactorsAvg", __VA_ARGS__, Bad),  \
    FACTORS(domain "TessFactorsMax", __VA_ARGS__, NMax), \
    FACTORS(domain "TessFactorsMin", __VA_ARGS__, NMin)
#define UPDATE "T value, [out T original]"
#define COMPARE "T compare, T value"
#define EXCHANGE "T compare, T value, out T original"
#define SAMPLE(result, name, parameters, rest, code, excludes)                               \
    {result " " name "(" parameters ", [intD offset, " rest "out uint status])", LOWER_sample, \
     0, {code}, MIPS, excludes}
#define PLAIN "SamplerState sampler, floatC location"
#define COMPARED "SamplerCmp sampler, floatC location, float compare"
#define GATHER(name, parameters, component)                                                    \
    {"E4 " name "(" parameters ", [intD offset, out uint status])", LOWER_gather, 0,           \
     {component}, RESOURCE_GATHERS},                                                           \
    {"E4 " name "(" parameters ", intD offset, intD offset2, intD offset3, intD offset4, "     \
     "[out uint status])", LOWER_gather, 0, {component}, RESOURCE_GATHERS, RESOURCE_CUBE}
#define RAY(signature, lower, code) {signature, LOWER_##lower, 0, {SpvOpRayQuery##code##KHR}, RESOURCE_QUERY}
#define HIT(signature, code, which)                                               \
    {signature "()", LOWER_ray_hit, 0, {SpvOpRayQueryGetIntersection##code##KHR,  \
     SpvRayQueryIntersectionRayQuery##which##IntersectionKHR}, RESOURCE_QUERY}
#define HITS(result, name, code) \
    HIT(result " Candidate" name, code, Candidate), HIT(result " Committed" name, code, Committed)

const intrinsic_row intrinsic_rows[] = {
    GLSL_BY_FAMILY("T abs(T x)", FAbs, SAbs, Bad),
    GLSL_BY_FAMILY("T min(T x, T y)", NMin, SMin, UMin),
    GLSL_BY_FAMILY("T max(T x, T y)", NMax, SMax, UMax),
    GLSL_BY_FAMILY("T clamp(T x, T min, T max)", NClamp, SClamp, UClamp),
    {"T saturate(T x)", LOWER_saturate, REALS},
    {"intT sign(T x)", LOWER_sign, NUMBERS},
    GLSL("T floor(T x)", FLOATS, Floor),
    GLSL("T ceil(T x)", FLOATS, Ceil),
    GLSL("T round(T x)", FLOATS, RoundEven),
    GLSL("T trunc(T x)", FLOATS, Trunc),
    GLSL("T frac(T x)", FLOATS, Fract),
    GLSL("T lerp(T x, T y, T s)", FLOATS, FMix),
    GLSL("T step(T edge, T x)", FLOATS, Step),
    GLSL("T smoothstep(T min, T max, T x)", FLOATS, SmoothStep),
    GLSL("T sqrt(T x)", FLOATS, Sqrt),
    GLSL("T rsqrt(T x)", FLOATS, InverseSqrt),
    GLSL("T pow(T x, T y)", FLOATS, Pow),
    GLSL("T exp(T x)", FLOATS, Exp),
    GLSL("T exp2(T x)", FLOATS, Exp2),
    GLSL("T log(T x)", FLOATS, Log),
    GLSL("T log2(T x)", FLOATS, Log2),
    {"T log10(T x)", LOWER_log10, FLOATS},
    GLSL("T sin(T x)", FLOATS, Sin),
    GLSL("T cos(T x)", FLOATS, Cos),
    GLSL("T tan(T x)", FLOATS, Tan),
    GLSL("T asin(T x)", FLOATS, Asin),
    GLSL("T acos(T x)", FLOATS, Acos),
    GLSL("T atan(T x)", FLOATS, Atan),
    GLSL("T atan2(T y, T x)", FLOATS, Atan2),
    GLSL("T sinh(T x)", FLOATS, Sinh),
    GLSL("T cosh(T x)", FLOATS, Cosh),
    GLSL("T tanh(T x)", FLOATS, Tanh),
    GLSL("T radians(T x)", FLOATS, Radians),
    GLSL("T degrees(T x)", FLOATS, Degrees),
    {"void sincos(T x, out T sine, out T cosine)", LOWER_sincos, FLOATS},
    {"T rcp(T x)", LOWER_rcp, REALS},
    {"T fmod(T x, T y)", LOWER_core, FLOATS, {SpvOpFRem}},
    {"T ldexp(T x, T exponent)", LOWER_ldexp, FLOATS},
    {"T frexp(T x, out T exponent)", LOWER_split, FLOATS, {GLSLstd450FrexpStruct}},
    {"T modf(T x, out T whole)", LOWER_split, FLOATS, {GLSLstd450ModfStruct}},
    {"T mad(T a, T b, T c)", LOWER_mad, NUMBERS},
    {"T fma(T a, T b, T c)", LOWER_mad, TAKES_DOUBLE},
    {"boolT isnan(T x)", LOWER_core, REALS, {SpvOpIsNan}},
    {"boolT isinf(T x)", LOWER_core, REALS, {SpvOpIsInf}},
    {"boolT isfinite(T x)", LOWER_isfinite, REALS},
    {"boolT isnormal(T x)", LOWER_isnormal, FLOATS},

    {"S dot(T x, T y)", LOWER_dot, NUMBERS | ONLY_VECTORS},
    {"U mul(U x, U y)", LOWER_mul, WHOLE_MATRIX},
    GLSL("T3 cross(T3 x, T3 y)", VECTORS, Cross),
    GLSL("S length(T x)", VECTORS, Length),
    GLSL("S distance(T x, T y)", VECTORS, Distance),
    GLSL("T normalize(T x)", VECTORS, Normalize),
    GLSL("T reflect(T i, T n)", VECTORS, Reflect),
    GLSL("T refract(T i, T n, S eta)", VECTORS, Refract),
    GLSL("T faceforward(T n, T i, T ng)", VECTORS, FaceForward),
    {"T transpose(T matrix)", LOWER_transpose, ANY | WHOLE_MATRIX},
    {"S determinant(T matrix)", LOWER_determinant, FLOATS | WHOLE_MATRIX},
    {"T4 lit(S n_dot_l, S n_dot_h, S m)", LOWER_lit, FLOATS},
    {"T4 dst(T4 x, T4 y)", LOWER_dst, NUMBERS},
    {"float dot2add(half2 x, half2 y, float sum)", LOWER_dot2add},

    {"bool any(boolT x)", LOWER_reduce, WHOLE_MATRIX, {SpvOpAny}},
    {"bool all(boolT x)", LOWER_reduce, WHOLE_MATRIX, {SpvOpAll}},
    {"boolT and(boolT x, boolT y)", LOWER_core, 0, {SpvOpLogicalAnd}},
    {"boolT or(boolT x, boolT y)", LOWER_core, 0, {SpvOpLogicalOr}},
    {"U select(U condition, U yes, U no)"}, // checked into an operator

    {"floatT asfloat(T x)", LOWER_bitcast, TAKES_32_BITS},
    {"intT asint(T x)", LOWER_bitcast, TAKES_32_BITS},
    {"uintT asuint(T x)", LOWER_bitcast, TAKES_32_BITS},
    {"void asuint(doubleT x, out uintT low, out uintT high)", LOWER_split_double},
    {"doubleT asdouble(uintT low, uintT high)", LOWER_join_double},
    {"float16_tT asfloat16(T x)", LOWER_bitcast, TAKES_16_BITS},
    {"int16_tT asint16(T x)", LOWER_bitcast, TAKES_16_BITS},
    {"uint16_tT asuint16(T x)", LOWER_bitcast, TAKES_16_BITS},
    {"floatT f16tof32(uintT x)", LOWER_f16tof32},
    {"uintT f32tof16(floatT x)", LOWER_f32tof16},
    {"uintT countbits(T x)", LOWER_countbits, INTEGERS},
    {"T reversebits(T x)", LOWER_reversebits, INTEGERS},
    {"uintT firstbithigh(T x)", LOWER_firstbithigh, INTEGERS},
    {"uintT firstbitlow(T x)", LOWER_firstbitlow, INTEGERS},
    {"int4 D3DCOLORtoUBYTE4(float4 x)", LOWER_color},
    {"uint4 msad4(uint reference, uint2 source, uint4 sum)", LOWER_msad4},
    {"uint dot4add_u8packed(uint x, uint y, uint sum)", LOWER_dot4add},
    {"int dot4add_i8packed(uint x, uint y, int sum)", LOWER_dot4add},
    {"uint pack_u8(uint4 x)", LOWER_pack},
    {"uint pack_s8(uint4 x)", LOWER_pack},
    {"uint pack_clamp_u8(int4 x)", LOWER_pack, 0, {0, UINT8_MAX}},
    {"uint pack_clamp_s8(int4 x)", LOWER_pack, 0, {-INT8_MIN, INT8_MAX}},
    {"uint4 unpack_u8u32(uint x)", LOWER_unpack},
    {"int4 unpack_s8s32(uint x)", LOWER_unpack},
    {"uint16_t4 unpack_u8u16(uint x)", LOWER_unpack},
    {"int16_t4 unpack_s8s16(uint x)", LOWER_unpack},
    {"uintT AddUint64(uintT x, uintT y)", LOWER_add_uint64, ONLY_VECTORS},

    {"T ddx(T x)", LOWER_derivative, FLOATS, {SpvOpDPdx}},
    {"T ddy(T x)", LOWER_derivative, FLOATS, {SpvOpDPdy}},
    {"T fwidth(T x)", LOWER_derivative, FLOATS, {SpvOpFwidth}},
    {"T ddx_fine(T x)", LOWER_derivative, FLOATS, {SpvOpDPdxFine}},
    {"T ddy_fine(T x)", LOWER_derivative, FLOATS, {SpvOpDPdyFine}},
    {"T ddx_coarse(T x)", LOWER_derivative, FLOATS, {SpvOpDPdxCoarse}},
    {"T ddy_coarse(T x)", LOWER_derivative, FLOATS, {SpvOpDPdyCoarse}},
    EVALUATE("Centroid(attribute T input)", Centroid),
    EVALUATE("AtSample(attribute T input, uint index)", Sample),
    EVALUATE("Snapped(attribute T input, int2 offset)", Offset),
    {"T GetAttributeAtVertex(attribute T input, uint vertex)", LOWER_attribute_at_vertex,
     ANY | WHOLE_MATRIX},
    {"void clip(T x)", LOWER_clip, FLOATS},
    {"bool IsHelperLane()", LOWER_helper_lane},
    {"T NonUniformResourceIndex(T index)", LOWER_nonuniform, ANY},
    {"bool CheckAccessFullyMapped(uint status)", LOWER_access_mapped},
    {"void printf(string format, ...)", LOWER_printf, WHOLE_MATRIX},
    {"void errorf(string format, ...)", LOWER_error, WHOLE_MATRIX},
    {"void abort()", LOWER_error},
    {"void assert(bool condition)", LOWER_assert},

    PATCH_FACTORS("Tri", "float3", "float", "float"),
    PATCH_FACTORS("Quad", "float4", "float", "float2"),
    PATCH_FACTORS("2DQuad", "float4", "float2", "float2"),
    {"void ProcessIsolineTessFactors(float raw_detail, float raw_density, out float detail, "
     "out float density)", LOWER_isoline_factors},

    {"void SetMeshOutputCounts(uint vertices, uint primitives)", LOWER_mesh_counts},
    {"void DispatchMesh(uint x, uint y, uint z, ref U payload)", LOWER_dispatch_mesh},

    {"void GroupMemoryBarrier()", LOWER_barrier, 0, {SHARED}},
    {"void DeviceMemoryBarrier()", LOWER_barrier, 0, {DEVICE}},
    {"void AllMemoryBarrier()", LOWER_barrier, 0, {SHARED | DEVICE}},
    {"void GroupMemoryBarrierWithGroupSync()", LOWER_barrier, 0, {SHARED, true}},
    {"void DeviceMemoryBarrierWithGroupSync()", LOWER_barrier, 0, {DEVICE, true}},
    {"void AllMemoryBarrierWithGroupSync()", LOWER_barrier, 0, {SHARED | DEVICE, true}},
    {"void Barrier(U memory, uint semantics)", LOWER_scoped_barrier},
    INTEGER_ATOMIC("Add", UPDATE, SpvOpAtomicFAddEXT, IAdd, IAdd),
    INTEGER_ATOMIC("And", UPDATE, 0, And, And),
    INTEGER_ATOMIC("Or", UPDATE, 0, Or, Or),
    INTEGER_ATOMIC("Xor", UPDATE, 0, Xor, Xor),
    INTEGER_ATOMIC("Min", UPDATE, 0, SMin, UMin),
    INTEGER_ATOMIC("Max", UPDATE, 0, SMax, UMax),
    INTEGER_ATOMIC("Exchange", UPDATE, SpvOpAtomicExchange, Exchange, Exchange),
    INTEGER_ATOMIC("CompareStore", COMPARE, 0, CompareExchange, CompareExchange),
    INTEGER_ATOMIC("CompareExchange", EXCHANGE, 0, CompareExchange, CompareExchange),
    RAW_ATOMIC("ExchangeFloat", UPDATE, FLOATS, SpvOpAtomicExchange, Exchange, Exchange),
    {"void InterlockedCompareStoreFloatBitwise(ref T dest, " COMPARE ")", LOWER_atomic_bitwise},
    RAW_ATOMIC("CompareStoreFloatBitwise", COMPARE, FLOATS, 0, CompareExchange, CompareExchange),
    {"void InterlockedCompareExchangeFloatBitwise(ref T dest, " EXCHANGE ")", LOWER_atomic_bitwise},
    RAW_ATOMIC("CompareExchangeFloatBitwise", EXCHANGE, FLOATS, 0, CompareExchange,
               CompareExchange),

    {"uint WaveGetLaneCount()", LOWER_wave_builtin, 0, {SpvBuiltInSubgroupSize}},
    {"uint WaveGetLaneIndex()", LOWER_wave_builtin, 0, {SpvBuiltInSubgroupLocalInvocationId}},
    {"bool WaveIsFirstLane()", LOWER_wave_vote, 0, {SpvOpGroupNonUniformElect}},
    {"bool WaveActiveAnyTrue(bool x)", LOWER_wave_vote, 0, {SpvOpGroupNonUniformAny}},
    {"bool WaveActiveAllTrue(bool x)", LOWER_wave_vote, 0, {SpvOpGroupNonUniformAll}},
    {"uint4 WaveActiveBallot(bool x)", LOWER_wave_vote, 0, {SpvOpGroupNonUniformBallot}},
    {"boolT WaveActiveAllEqual(T x)", LOWER_wave_equal, ANY},
    {"uint WaveActiveCountBits(bool x)", LOWER_wave_count},
    {"uint WavePrefixCountBits(bool x)", LOWER_wave_count},
    WAVE("T WaveActiveSum(T x)", NUMBERS, wave_arithmetic, FAdd, IAdd, IAdd),
    WAVE("T WaveActiveProduct(T x)", NUMBERS, wave_arithmetic, FMul, IMul, IMul),
    WAVE("T WaveActiveMin(T x)", NUMBERS, wave_arithmetic, FMin, SMin, UMin),
    WAVE("T WaveActiveMax(T x)", NUMBERS, wave_arithmetic, FMax, SMax, UMax),
    WAVE_BITS("T WaveActiveBitAnd(T x)", wave_arithmetic, BitwiseAnd),
    WAVE_BITS("T WaveActiveBitOr(T x)", wave_arithmetic, BitwiseOr),
    WAVE_BITS("T WaveActiveBitXor(T x)", wave_arithmetic, BitwiseXor),
    WAVE("T WavePrefixSum(T x)", NUMBERS, wave_arithmetic, FAdd, IAdd, IAdd),
    WAVE("T WavePrefixProduct(T x)", NUMBERS, wave_arithmetic, FMul, IMul, IMul),
    {"U WaveReadLaneFirst(U x)", LOWER_wave_read, WHOLE_MATRIX,
     {SpvOpGroupNonUniformBroadcastFirst}},
    {"U WaveReadLaneAt(U x, uint lane)", LOWER_wave_read, WHOLE_MATRIX,
     {SpvOpGroupNonUniformShuffle}},
    {"uint4 WaveMatch(T x)", LOWER_wave_match, ANY | WHOLE_MATRIX},
    WAVE("T WaveMultiPrefixSum(T x, uint4 mask)", NUMBERS, wave_multi_prefix, FAdd, IAdd, IAdd),
    WAVE("T WaveMultiPrefixProduct(T x, uint4 mask)", NUMBERS, wave_multi_prefix, FMul, IMul, IMul),
    WAVE_BITS("T WaveMultiPrefixBitAnd(T x, uint4 mask)", wave_multi_prefix, BitwiseAnd),
    WAVE_BITS("T WaveMultiPrefixBitOr(T x, uint4 mask)", wave_multi_prefix, BitwiseOr),
    WAVE_BITS("T WaveMultiPrefixBitXor(T x, uint4 mask)", wave_multi_prefix, BitwiseXor),
    WAVE_BITS("uint WaveMultiPrefixCountBits(bool x, uint4 mask)", wave_multi_prefix, IAdd),
    {"U QuadReadLaneAt(U x, uint lane)", LOWER_wave_read, WHOLE_MATRIX,
     {SpvOpGroupNonUniformQuadBroadcast}},
    {"U QuadReadAcrossX(U x)", LOWER_quad_swap, WHOLE_MATRIX, {0}},
    {"U QuadReadAcrossY(U x)", LOWER_quad_swap, WHOLE_MATRIX, {1}},
    {"U QuadReadAcrossDiagonal(U x)", LOWER_quad_swap, WHOLE_MATRIX, {2}},
    {"bool QuadAny(bool x)", LOWER_quad_vote, 0, {SpvOpLogicalOr}},
    {"bool QuadAll(bool x)", LOWER_quad_vote, 0, {SpvOpLogicalAnd}},

    RAY("void TraceRayInline(RaytracingAccelerationStructure scene, uint flags, uint mask, "
        "RayDesc ray)", trace_ray, Initialize),
    RAY("bool Proceed()", ray_step, Proceed),
    RAY("void Abort()", ray_step, Terminate),
    RAY("void CommitNonOpaqueTriangleHit()", ray_step, ConfirmIntersection),
    RAY("void CommitProceduralPrimitiveHit(float t)", ray_step, GenerateIntersection),
    RAY("uint RayFlags()", ray_property, GetRayFlags),
    RAY("float RayTMin()", ray_property, GetRayTMin),
    RAY("float3 WorldRayOrigin()", ray_property, GetWorldRayOrigin),
    RAY("float3 WorldRayDirection()", ray_property, GetWorldRayDirection),
    RAY("bool CandidateProceduralPrimitiveNonOpaque()", ray_property,
        GetIntersectionCandidateAABBOpaque),
    HIT("uint CandidateType", Type, Candidate),
    HIT("uint CommittedStatus", Type, Committed),
    HIT("float CandidateTriangleRayT", T, Candidate),
    HIT("float CommittedRayT", T, Committed),
    HITS("uint", "InstanceIndex", InstanceId),
    HITS("uint", "InstanceID", InstanceCustomIndex),
    HITS("uint", "InstanceContributionToHitGroupIndex", InstanceShaderBindingTableRecordOffset),
    HITS("uint", "GeometryIndex", GeometryIndex),
    HITS("uint", "PrimitiveIndex", PrimitiveIndex),
    HITS("float3", "ObjectRayOrigin", ObjectRayOrigin),
    HITS("float3", "ObjectRayDirection", ObjectRayDirection),
    HITS("float3x4", "ObjectToWorld3x4", ObjectToWorld),
    HITS("float4x3", "ObjectToWorld4x3", ObjectToWorld),
    HITS("float3x4", "WorldToObject3x4", WorldToObject),
    HITS("float4x3", "WorldToObject4x3", WorldToObject),
    HITS("float2", "TriangleBarycentrics", Barycentrics),
    HITS("bool", "TriangleFrontFace", FrontFace),

    SAMPLE("E", "Sample", PLAIN, "float clamp, ", SpvOpImageSampleImplicitLod, 0),
    SAMPLE("E", "SampleBias", PLAIN ", float bias", "float clamp, ", SpvOpImageSampleImplicitLod, 0),
    SAMPLE("E", "SampleLevel", PLAIN ", float lod", "", SpvOpImageSampleExplicitLod, 0),
    SAMPLE("E", "SampleGrad", PLAIN ", floatD ddx, floatD ddy", "float clamp, ",
           SpvOpImageSampleExplicitLod, 0),
    SAMPLE("float", "SampleCmp", COMPARED, "float clamp, ", SpvOpImageSampleDrefImplicitLod,
           RESOURCE_VOLUME),
    SAMPLE("float", "SampleCmpBias", COMPARED ", float bias", "float clamp, ",
           SpvOpImageSampleDrefImplicitLod, RESOURCE_VOLUME),
    SAMPLE("float", "SampleCmpLevelZero", COMPARED, "", SpvOpImageSampleDrefExplicitLod,
           RESOURCE_VOLUME),
    SAMPLE("float", "SampleCmpLevel", COMPARED ", float lod", "", SpvOpImageSampleDrefExplicitLod,
           RESOURCE_VOLUME),
    SAMPLE("float", "SampleCmpGrad", COMPARED ", floatD ddx, floatD ddy", "float clamp, ",
           SpvOpImageSampleDrefExplicitLod, RESOURCE_VOLUME),
    GATHER("Gather", PLAIN, 0),
    GATHER("GatherRed", PLAIN, 0),
    GATHER("GatherGreen", PLAIN, 1),
    GATHER("GatherBlue", PLAIN, 2),
    GATHER("GatherAlpha", PLAIN, 3),
    GATHER("GatherCmp", COMPARED, 0),
    GATHER("GatherCmpRed", COMPARED, 0),
    GATHER("GatherCmpGreen", COMPARED, 1),
    GATHER("GatherCmpBlue", COMPARED, 2),
    GATHER("GatherCmpAlpha", COMPARED, 3),
    {"E4 GatherRaw(" PLAIN ", [intD offset, out uint status])", LOWER_gather, 0, {0},
     RESOURCE_GATHERS, RESOURCE_CUBE},
    {"float CalculateLevelOfDetail(Sampler sampler, floatD location)", LOWER_query_lod, 0, {0},
     MIPS},
    {"float CalculateLevelOfDetailUnclamped(Sampler sampler, floatD location)", LOWER_query_lod, 0,
     {1}, MIPS},
    {"float2 GetSamplePosition(int index)", LOWER_sample_position, 0, {0}, RESOURCE_TEXTURE | MS},
    {"E SubpassLoad()", LOWER_load_texel, 0, {0}, RESOURCE_SUBPASS, MS},
    {"E SubpassLoad(int sample)", LOWER_load_texel, 0, {0}, RESOURCE_SUBPASS | MS},

    {"E Load(intL location, [intD offset, out uint status])", LOWER_load_texel, 0, {0}, MIPS,
     RESOURCE_CUBE},
    {"E Load(intC location, int sample, [intD offset, out uint status])", LOWER_load_texel, 0, {0},
     RESOURCE_TEXTURE | MS, RW},
    {"E Load(intC location, int sample, [out uint status])", LOWER_load_texel, 0, {0}, MS | RW},
    {"E Load(intC location, [out uint status])", LOWER_load_texel, 0, {0}, RESOURCE_TEXTURE | RW,
     MS},
    {"E Load(int location, [out uint status])", LOWER_load_texel, 0, {0}, RESOURCE_TEXEL_BUFFER},
    {"E Load(int index, [out uint status])", LOWER_load_element, 0, {0}, RESOURCE_STRUCTURED,
     RESOURCE_QUEUE},
    {"U vk::RawBufferLoad(uint64_t address, [uint alignment])", LOWER_load_raw},
    {"void vk::RawBufferStore(uint64_t address, U value, [uint alignment])", LOWER_store_raw},
    {"U Load(uint address, [out uint status])", LOWER_load_raw, 0, {0}, RAW},
    {"uint2 Load2(uint address, [out uint status])", LOWER_load_raw, 0, {0}, RAW},
    {"uint3 Load3(uint address, [out uint status])", LOWER_load_raw, 0, {0}, RAW},
    {"uint4 Load4(uint address, [out uint status])", LOWER_load_raw, 0, {0}, RAW},
    {"void Store(uint address, U value)", LOWER_store_raw, 0, {0}, RAW | RW},
    {"void Store2(uint address, uint2 value)", LOWER_store_raw, 0, {0}, RAW | RW},
    {"void Store3(uint address, uint3 value)", LOWER_store_raw, 0, {0}, RAW | RW},
    {"void Store4(uint address, uint4 value)", LOWER_store_raw, 0, {0}, RAW | RW},
    {"void GetDimensions(out uint width, out uint height, out uint depth, out uint elements, "
     "out uint samples)", LOWER_image_size, 0, {0}, RESOURCE_TEXTURE},
    {"void GetDimensions(uint lod, out uint width, out uint height, out uint depth, "
     "out uint elements, out uint levels)", LOWER_image_size, 0, {0}, MIPS},
    {"void GetDimensions(out uint width)", LOWER_image_size, 0, {0}, RESOURCE_TEXEL_BUFFER},
    {"void GetDimensions(out uint count, out uint stride)", LOWER_buffer_size, 0, {0},
     RESOURCE_STRUCTURED},
    {"void GetDimensions(out uint bytes)", LOWER_buffer_size, 0, {0}, RAW},
    {"uint IncrementCounter()", LOWER_counter, 0, {true}, RESOURCE_STRUCTURED | RW, RESOURCE_QUEUE},
    {"uint DecrementCounter()", LOWER_counter, 0, {false}, RESOURCE_STRUCTURED | RW, RESOURCE_QUEUE},
    {"E Consume()", LOWER_consume, 0, {0}, RESOURCE_CONSUMES},
    {"void Append(E value)", LOWER_append, 0, {0}, RESOURCE_APPENDS},
    {"void Append(E vertex)", LOWER_stream_append, 0, {0}, RESOURCE_STREAM},
    {"void RestartStrip()", LOWER_stream_restart, 0, {0}, RESOURCE_STREAM},
    {NULL},
};
// clang-format on

const char *intrinsic_name(const intrinsic_row *row, size_t *length) {
    const char *name = strchr(row->signature, ' ') + 1;
    *length = strcspn(name, "(");
    return name;
}

bool intrinsic_is_named(const intrinsic_row *row, const identifier *name) {
    const char *own = strchr(row->signature, ' ') + 1;
    return own[0] == name->text[0] && strncmp(own, name->text, name->length) == 0 &&
           own[name->length] == '(';
}

bool intrinsic_has_effect(const intrinsic_row *row) {
    static const bool has_effect[LOWERING_COUNT] = {
        [LOWER_mesh_counts] = true,   [LOWER_dispatch_mesh] = true,  [LOWER_clip] = true,
        [LOWER_printf] = true,        [LOWER_error] = true,          [LOWER_assert] = true,
        [LOWER_barrier] = true,       [LOWER_scoped_barrier] = true, [LOWER_atomic] = true,
        [LOWER_atomic_raw] = true,    [LOWER_atomic_bitwise] = true, [LOWER_counter] = true,
        [LOWER_append] = true,        [LOWER_consume] = true,        [LOWER_store_raw] = true,
        [LOWER_trace_ray] = true,     [LOWER_ray_step] = true,       [LOWER_stream_append] = true,
        [LOWER_stream_restart] = true};
    return has_effect[row->lower];
}

bool intrinsic_has_implicit_lod(const intrinsic_row *row) {
    return row->codes[0] == SpvOpImageSampleImplicitLod ||
           row->codes[0] == SpvOpImageSampleDrefImplicitLod;
}

bool intrinsic_applies(const intrinsic_row *row, const resource_shape *shape) {
    if (!shape || !row->needs)
        return !shape && !row->needs;
    return (shape->traits & row->needs) == row->needs && !(shape->traits & row->excludes);
}

static const char *read_word(const char *text, char word[MAX_SIGNATURE_WORD]) {
    size_t length = strcspn(text, " ,])");
    memcpy(word, text, length);
    word[length] = 0;
    return text + length + (text[length] == ' ');
}

static intrinsic_passing passing_named(const char *word) {
    return strcmp(word, "out") == 0         ? PASSED_OUT
           : strcmp(word, "ref") == 0       ? PASSED_BY_ADDRESS
           : strcmp(word, "attribute") == 0 ? PASSED_UNEVALUATED
                                            : PASSED_IN;
}

static bool shape_has_parameter(const resource_shape *shape, const char *name) {
    uint32_t traits = shape->traits;
    unsigned sides = traits & RESOURCE_CUBE ? 2 : shape->dimensions;
    const struct {
        const char *name;
        bool is_present;
    } optional[] = {{"offset", !(traits & RESOURCE_CUBE)},
                    {"sampler", !(traits & RESOURCE_COMBINED)},
                    {"height", sides >= 2},
                    {"depth", sides >= 3},
                    {"elements", traits & RESOURCE_ARRAYED},
                    {"samples", traits & RESOURCE_MULTISAMPLED}};
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        if (strcmp(name, optional[i].name) == 0)
            return optional[i].is_present;
    return true;
}

void intrinsic_read_signature(const intrinsic_row *row, const resource_shape *shape,
                              intrinsic_signature *signature) {
    *signature = (intrinsic_signature){0};
    read_word(row->signature, signature->result);
    bool is_optional = false;
    for (const char *next = strchr(row->signature, '(') + 1; *next != ')';
         next += strspn(next, ", ]")) {
        if (*next == '.') {
            signature->is_variadic = true;
            return;
        }
        is_optional |= *next == '[';
        intrinsic_parameter parameter = {0};
        next = read_word(next + (*next == '['), parameter.type);
        parameter.passing = passing_named(parameter.type);
        if (parameter.passing != PASSED_IN)
            next = read_word(next, parameter.type);
        next = read_word(next, parameter.name);
        if (shape && !shape_has_parameter(shape, parameter.name))
            continue;
        signature->parameters[signature->count++] = parameter;
        signature->required += !is_optional;
    }
}
