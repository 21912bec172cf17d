// A hash of every bit of each operation's results, which an 8-bit picture would hide.
RWStructuredBuffer<uint> hashes;

uint scramble(uint n)
{
    n = (n ^ n >> 16) * 0x7FEB352D;
    n = (n ^ n >> 15) * 0x846CA68B;
    return n ^ n >> 16;
}

void add(uint place, uint key, uint4 bits)
{
    for (int i = 0; i < 4; i++)
        key = scramble(key + bits[i]);
    InterlockedAdd(hashes[place], key);
}

// Zeros, 1, a denormal, the largest number, infinities and NaN.
static const uint SPECIAL[] = {0, 0x80000000, 0x3F800000, 0x1234, 0x7F7FFFFF, 0x7F800000, 0xFF800000, 0x7FC00000};

// An eighth are special, an eighth have any bits, and the rest are from -4 to 4.
float operand(uint seed)
{
    uint n = scramble(seed), kind = scramble(n + 1) % 8;
    return kind == 0 ? asfloat(SPECIAL[n % 8]) : kind == 1 ? asfloat(n) : int(n) / 536870912.0;
}

float4 operands(uint seed) { return float4(operand(seed), operand(seed + 1), operand(seed + 2), operand(seed + 3)); }

#define FLOATS(place, results) add(place, id, asuint((float4)(results)))
#define WORDS(place, results) add(place, id, (uint4)(results))

[numthreads(64, 1, 1)]
void arithmetic(uint id : SV_DispatchThreadID)
{
    float4 a = operands(12 * id), b = operands(12 * id + 4), c = operands(12 * id + 8);
    uint4 m = asuint(a), n = asuint(b);
    FLOATS(0, float4(a.x + b.x, a.y * b.y + c.y, a.z / b.z, a.w / 3));
    FLOATS(1, float4(sqrt(a.x), rsqrt(a.y), rcp(a.z), mad(a.w, b.w, c.w)));
    FLOATS(2, float4(min(a.x, b.x), max(a.y, b.y), clamp(a.z, b.z, c.z), saturate(a.w)));
    FLOATS(3, float4(round(a.x), floor(a.y), ceil(a.z), trunc(a.w)));
    FLOATS(4, float4(frac(a.x), fmod(a.y, b.y), sign(a.z), step(a.w, b.w)));
    FLOATS(5, float4(sin(a.x), cos(a.y), tan(a.z), atan2(a.w, b.w)));
    FLOATS(6, float4(asin(a.x), acos(a.y), atan(a.z), tanh(a.w)));
    FLOATS(7, float4(sinh(a.x), cosh(a.y), exp(a.z), exp2(a.w)));
    FLOATS(8, float4(log(a.x), log2(a.y), log10(a.z), pow(a.w, b.w)));
    FLOATS(9, float4(lerp(a.x, b.x, c.x), smoothstep(a.y, b.y, c.y), radians(a.z), degrees(a.w)));
    FLOATS(10, float4(dot(a, b), length(a), distance(a, b), ldexp(a.x, b.x)));
    FLOATS(11, normalize(a));
    FLOATS(12, float4(cross(a.xyz, b.xyz), determinant(float3x3(a.xyz, b.xyz, c.xyz))));
    FLOATS(13, float4(reflect(a.xy, b.xy), refract(a.zw, b.zw, c.x)));
    FLOATS(14, mul(float4x4(a, b, c, a.wzyx), b));
    FLOATS(15, float4(m.x, int(m.y), f16tof32(m.z), (double)a.w * b.w / c.w));
    FLOATS(16, float4(half(a.x) * half(b.x), half(a.y) / half(b.y), sin(half(a.z)), lerp(half(a.w), half(b.w), half(c.w))));
    FLOATS(17, float4(WaveActiveSum(frac(id * 0.37)), WavePrefixSum(frac(id * 0.37)), WaveActiveMin(a.z), WaveReadLaneAt(a.w, 7)));
    WORDS(18, uint4(int(a.x), uint(a.y), f32tof16(a.z), a.w < b.w));
    WORDS(19, uint4(m.x / n.x, int(m.y) % int(n.y), m.z << n.z, firstbithigh(m.w)));
}

struct Corner { float4 position : SV_Position; float2 uv : UV; noperspective float2 screen : SCREEN; };

// The triangle is clipped at the near plane.
Corner slanted(uint i : SV_VertexID)
{
    const float4 corners[] = { {-0.9, -0.8, -0.2, 0.7}, {2.9, -1.3, 2.1, 3.1}, {-0.4, 1.7, 0.9, 1.9} };
    Corner made = { corners[i], corners[i].xy * 3.3, corners[i].yx };
    return made;
}

Texture2D picture, floats;
SamplerState smooth, sharp;

void shade(Corner corner)
{
    uint id = uint(corner.position.y) << 16 | uint(corner.position.x);
    FLOATS(20, corner.position);
    FLOATS(21, float4(corner.uv, corner.screen));
    FLOATS(22, float4(ddx(corner.uv), ddy_fine(corner.uv)));
    FLOATS(23, picture.Sample(smooth, corner.uv));
    FLOATS(24, picture.Sample(sharp, corner.uv));
    FLOATS(25, floats.Sample(smooth, corner.uv));
}
