// Overlapping meshes with a light shader, so that the fixed-function stages show.
#include "../common.hlsli"

struct Varyings
{
    float4 position : SV_Position;
    float3 normal : NORMAL;
    float3 color : COLOR;
};

struct Factors
{
    float edges[3] : SV_TessFactor;
    float inside : SV_InsideTessFactor;
};

RWStructuredBuffer<uint> totals;
RWTexture2D<uint> counts;
RWStructuredBuffer<uint2> entries;
RasterizerOrderedTexture2D<float4> ordered_colors;
float4 bones[64];

Varyings vs_main(float3 position : POSITION, float3 normal : NORMAL, uint instance : SV_InstanceID)
{
    float4 r = random4(instance);
    Varyings output;
    output.position = float4(1.8 * r.xy - 0.9 + position.xy * float2(0.2, 0.35), 0.1 + 0.8 * r.z - 0.05 * position.z, 1);
    output.normal = normal;
    output.color = 0.3 + 0.7 * r.wxy;
    return output;
}

Varyings vs_logged(float3 position : POSITION, float3 normal : NORMAL, uint instance : SV_InstanceID)
{
    uint place;
    InterlockedAdd(totals[0], 1, place);
    entries[place % (1 << 20)] = asuint(position.xy);
    return vs_main(position, normal, instance);
}

Varyings vs_clipped(float3 position : POSITION, float3 normal : NORMAL, uint instance : SV_InstanceID,
                    out float2 distances : SV_ClipDistance)
{
    distances = position.xy + 0.3;
    return vs_main(position, normal, instance);
}

Varyings vs_skinned(float3 position : POSITION, float3 normal : NORMAL, uint instance : SV_InstanceID,
                    uint vertex : SV_VertexID)
{
    for (uint i = 0; i < 12; i++)
        position += bones[(vertex * 7 + i * 5) & 63].xyz;
    return vs_main(position * 0.2, normal, instance);
}

Varyings vs_sprite(uint vertex : SV_VertexID, uint instance : SV_InstanceID)
{
    return vs_main(float3(vertex & 1, vertex >> 1, 0) * 0.04, 0.5, instance);
}

Varyings vs_line(uint vertex : SV_VertexID)
{
    return vs_main(float3(random4(vertex).xy - 0.5, 0) * 2, 0.5, vertex / 2);
}

Factors factors()
{
    Factors output = {8, 8, 8, 8};
    return output;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_ccw")] [outputcontrolpoints(3)]
[patchconstantfunc("factors")]
Varyings hs_main(InputPatch<Varyings, 3> patch, uint corner : SV_OutputControlPointID)
{
    return patch[corner];
}

[domain("tri")]
Varyings ds_main(Factors unused, float3 at : SV_DomainLocation, const OutputPatch<Varyings, 3> patch)
{
    Varyings output = patch[0];
    output.position = at.x * patch[0].position + at.y * patch[1].position + at.z * patch[2].position;
    output.normal = at.x * patch[0].normal + at.y * patch[1].normal + at.z * patch[2].normal;
    return output;
}

[maxvertexcount(4)]
void gs_sprite(point Varyings centre[1], inout TriangleStream<Varyings> stream)
{
    for (int i = 0; i < 4; i++)
    {
        Varyings corner = centre[0];
        corner.position.xy += float2(i & 1, i >> 1) * 0.01;
        stream.Append(corner);
    }
}

struct Layered
{
    float4 position : SV_Position;
    uint layer : SV_RenderTargetArrayIndex;
};

[maxvertexcount(12)]
void gs_layers(triangle Varyings corners[3], inout TriangleStream<Layered> stream)
{
    for (uint layer = 0; layer < 4; layer++)
    {
        for (int i = 0; i < 3; i++)
        {
            Layered corner = {corners[i].position + float4(0.1 * layer, 0, 0, 0), layer};
            stream.Append(corner);
        }
        stream.RestartStrip();
    }
}

float4 ps_main(Varyings input) : SV_Target
{
    return float4(input.color * (0.2 + saturate(dot(input.normal, float3(-0.5, 0.6, 0.6)))), 0.5 + 0.5 * input.normal.x);
}

float4 ps_depth(Varyings input, out float depth : SV_Depth) : SV_Target
{
    depth = input.position.z - 0.01 * input.normal.z;
    return ps_main(input);
}

float4 ps_overdraw(Varyings input) : SV_Target
{
    InterlockedAdd(counts[input.position.xy], 1);
    return ps_main(input);
}

float4 ps_lists(Varyings input) : SV_Target
{
    uint node, next;
    InterlockedAdd(totals[0], 1, node);
    InterlockedExchange(counts[input.position.xy], node, next);
    totals[1 + node % (1 << 20)] = next;
    return ps_main(input);
}

float4 ps_nearest(Varyings input) : SV_Target
{
    uint2 pixel = input.position.xy;
    uint before;
    InterlockedMax(totals[pixel.y * 1280 + pixel.x], asuint(1 - input.position.z), before);
    return ps_main(input) * (before > 0 ? 0.5 : 1);
}

void ps_interlocked(Varyings input)
{
    ordered_colors[input.position.xy] = lerp(ordered_colors[input.position.xy], ps_main(input), 0.5);
}

uint voxel_of(Varyings input)
{
    uint3 at = input.position.xyz * float3(0.1, 0.1, 64);
    return (at.z * 128 + at.y) * 128 + at.x;
}

void ps_voxels(Varyings input)
{
    InterlockedMax(totals[voxel_of(input)], uint(65535 * ps_main(input).r));
}

void ps_voxel_list(Varyings input)
{
    uint place;
    InterlockedAdd(totals[0], 1, place);
    entries[place % (1 << 20)] = uint2(voxel_of(input), 65535 * ps_main(input).r);
}

void ps_dual(Varyings input, [[vk::location(0)]] out float4 color : SV_Target0, [[vk::location(0), vk::index(1)]] out float4 second : SV_Target1)
{
    color = ps_main(input);
    second = input.color.rgbr;
}
