// Compute work that weighs memory, atomics and workgroups. Most leave a picture in `values`.
#include "../common.hlsli"

struct Particle
{
    float4 position, velocity;
};

RWStructuredBuffer<float> values; // 1024x1024
RWStructuredBuffer<uint> words, totals;
RWStructuredBuffer<uint64_t> depths_and_ids;
RWStructuredBuffer<Particle> particles;
RWStructuredBuffer<float4> vectors;
RWByteAddressBuffer bytes;
RWBuffer<float4> texels;
RWTexture2D<uint> counts;
RWTexture2D<float4> picture;
Texture2D source;
float4 table[64];

groupshared uint shared_words[256];
groupshared float3 apron[18][18];

#define KERNEL(name) [numthreads(256, 1, 1)] void name(uint id : SV_DispatchThreadID, uint local : SV_GroupIndex)

KERNEL(fill)
{
    words[id] = hash(id);
}

KERNEL(histogram)
{
    InterlockedAdd(totals[words[id] & 255], 1);
}

KERNEL(bounds)
{
    InterlockedAdd(totals[words[id] & 255], 1);
    InterlockedMax(totals[256 + (id & 63)], words[id]);
}

KERNEL(splat)
{
    uint word = words[id];
    InterlockedMax(counts[uint2(word, word >> 8) & 255], word);
}

KERNEL(visibility)
{
    uint word = words[id];
    InterlockedMax(depths_and_ids[word & 0xFFFF], (uint64_t)word << 32 | id);
}

KERNEL(claims)
{
    uint word = words[id], before;
    InterlockedCompareExchange(totals[word & 1023], id & 3, word & 3, before);
}

KERNEL(append)
{
    float4 r = random4(words[id]);
    values[id] = r.x;
    if (dot(r.xyz, r.xyz) < 0.95)
    {
        uint place;
        InterlockedAdd(totals[0], 1, place);
        words[(1 << 20) + place] = id;
    }
}

KERNEL(buckets)
{
    uint word = words[id], place;
    InterlockedAdd(totals[word & 1023], 1, place);
    words[(1 << 20) + (word & 1023) * 1024 + place % 1024] = id;
}

KERNEL(shared_histogram)
{
    shared_words[local] = 0;
    GroupMemoryBarrierWithGroupSync();
    for (int i = 0; i < 4; i++)
        InterlockedAdd(shared_words[words[id] >> 8 * i & 255], 1);
    GroupMemoryBarrierWithGroupSync();
    values[id] = shared_words[local] / 8.0;
}

KERNEL(reduction)
{
    shared_words[local] = words[id] >> 24;
    for (uint half_size = 128; half_size > 0; half_size /= 2)
    {
        GroupMemoryBarrierWithGroupSync();
        if (local < half_size)
            shared_words[local] += shared_words[local + half_size];
    }
    GroupMemoryBarrierWithGroupSync();
    values[id] = shared_words[0] / 65536.0;
}

KERNEL(sort)
{
    shared_words[local] = words[id];
    for (uint size = 2; size <= 32; size *= 2)
        for (uint step = size / 2; step > 0; step /= 2)
        {
            GroupMemoryBarrierWithGroupSync();
            uint own = shared_words[local], other = shared_words[local ^ step];
            GroupMemoryBarrierWithGroupSync();
            shared_words[local] = ((local & size) == 0) == ((local & step) == 0) ? min(own, other) : max(own, other);
        }
    values[id] = to_unit(shared_words[local]);
}

KERNEL(scans)
{
    uint word = words[id] & 255;
    for (int i = 0; i < 4; i++)
        word = WavePrefixSum(word) + WaveActiveMin(word) + WavePrefixCountBits(word & 1) + WaveReadLaneFirst(word);
    values[id] = word == 7;
}

KERNEL(locals)
{
    float cells[32];
    for (int i = 0; i < 32; i++)
        cells[i] = i;
    uint word = words[id];
    for (int k = 0; k < 6; k++, word = word * 747796405 + 1)
        cells[word & 31] += cells[word >> 5 & 31];
    values[id] = cells[word & 31] / 64;
}

KERNEL(tables)
{
    static const float weights[24] = {1, 5, 2, 7, 3, 9, 4, 8, 6, 2, 5, 1, 7, 3, 8, 4, 9, 6, 2, 1, 5, 3, 7, 4};
    uint word = words[id];
    float4 sum = 0;
    for (int i = 0; i < 4; i++, word >>= 6)
        sum += table[word & 63] + weights[(word & 63) % 24];
    values[id] = dot(sum, 0.005);
}

KERNEL(switches)
{
    uint word = words[id];
    float x = 1;
    for (int i = 0; i < 8; i++, word >>= 3)
        switch (word & 7)
        {
        case 0: x += 1; break;
        case 1: x *= 0.7; break;
        case 2: x = sqrt(abs(x)); break;
        case 3: x -= 2; break;
        case 4: x = 1 / (abs(x) + 1); break;
        default: x = x * x * 0.1;
        }
    values[id] = x;
}

KERNEL(scatter)
{
    words[(1 << 20) + (words[id] & 0xfffff)] = 7;
    values[id] = to_unit(words[words[id] & 0xfffff]);
}

KERNEL(structs)
{
    Particle particle = particles[id];
    particle.velocity += 0.1;
    particle.position += particle.velocity;
    particles[id] = particle;
}

KERNEL(stream)
{
    vectors[id] = vectors[id] * 0.5 + vectors[id + (1 << 20)];
}

KERNEL(raw)
{
    uint3 three = bytes.Load3(id * 12);
    bytes.Store2((12 << 20) + id * 8, three.xy + three.z + id);
}

KERNEL(typed)
{
    texels[id] = texels[id] * 0.5 + to_unit(words[id]);
}

[numthreads(8, 8, 1)]
void storage(uint2 id : SV_DispatchThreadID)
{
    picture[id] = picture[id] * 0.5 + to_unit(words[id.y * 1024 + id.x]);
}

[numthreads(16, 16, 1)]
void blur(int2 id : SV_DispatchThreadID, int2 local : SV_GroupThreadID, uint index : SV_GroupIndex)
{
    for (uint i = index; i < 18 * 18; i += 256)
        apron[i / 18][i % 18] = source[(id - local + int2(i % 18, i / 18)) & 511].rgb;
    GroupMemoryBarrierWithGroupSync();
    float3 sum = 0;
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            sum += apron[local.y + y][local.x + x];
    picture[id] = float4(sum / 9, 1);
}

[numthreads(1, 1, 1)]
void single(uint2 id : SV_DispatchThreadID)
{
    values[id.y * 1024 + id.x] = random4(id.y * 1024 + id.x).w;
}

[numthreads(5, 3, 1)]
void odd(uint2 id : SV_DispatchThreadID, uint local : SV_GroupIndex)
{
    shared_words[local] = words[id.y * 1024 + id.x];
    GroupMemoryBarrierWithGroupSync();
    values[id.y * 1024 + id.x] = to_unit(shared_words[14 - local]);
}

float4 show(float4 position : SV_Position) : SV_Target
{
    return float4(values[uint(position.y) * 4096 + uint(position.x) * 4].xxx, 1);
}
