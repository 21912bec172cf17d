// Copies what the scene supplies to buffers, where it is compared.
#include "offset.hlsli"

struct Light { float3 color; bool lit; };
cbuffer Values { float2x3 grid; Light lights[3]; int level; };
cbuffer Raw { uint first_word; };
ConstantBuffer<Light> sun;
[[vk::constant_id(4)]] const int COUNT = 1;
[[vk::constant_id(5)]] const float GAIN = 1;
float time, time_step, seconds;
uint frame, iteration, step;
float2 resolution;
float4 mouse;

StructuredBuffer<int> integers;
StructuredBuffer<double> doubles;
Buffer<float> halves;
RWStructuredBuffer<float> seen;
RWStructuredBuffer<uint> total, runs;
AppendStructuredBuffer<uint> found;
RWTexture2D<float4> target;

[numthreads(1, 1, 1)]
void main()
{
    float values[] = { grid[0][2], grid[1][0], lights[1].color.z, lights[1].lit, lights[2].lit, level,
                       sun.color.y, first_word, COUNT, GAIN, SCALE + OFFSET, BONUS, sizeof(half),
                       integers[1], (float)doubles[0], time, time_step, seconds, frame, resolution.x, mouse.z };
    for (int i = 0; i < 21; i++)
        seen[i] = values[i];
}

[numthreads(1, 1, 1)] void add() { total[0] += step + iteration; }
[numthreads(8, 1, 1)] void find(uint i : SV_GroupIndex) { if (halves[i] > 0.5) found.Append(i); }
[numthreads(1, 1, 1)] void count() { InterlockedAdd(runs[0], 1); }

[numthreads(8, 8, 1)]
void paint(uint2 id : SV_DispatchThreadID)
{
    float2 p = id / resolution * 6 - 3;
    target[id] = float4(0.5 + 0.5 * sin(3 * length(p) + time + level * float3(0, 1, 2)), 1);
}
