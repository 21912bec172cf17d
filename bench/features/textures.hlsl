// A plane that runs to the horizon. Each entry point reads a texture in another way.
#include "../common.hlsli"

Texture2D albedo;
Texture2D materials[8];
Texture2DArray layers;
Texture1D ramp;
Texture3D volume;
TextureCube sky;
SamplerState smooth;
SamplerComparisonState shadow;

#define SHADER(name) float4 name(float2 uv : TEXCOORD0, float4 position : SV_Position) : SV_Target

float2 on_ground(float2 uv)
{
    return rotate(float2(uv.x - 0.5, 1.0) / (uv.y + 0.12), 0.5) * 1.5;
}

SHADER(plain)
{
    return albedo.Sample(smooth, on_ground(uv));
}

SHADER(gradients)
{
    float2 p = on_ground(uv);
    return albedo.SampleGrad(smooth, frac(p), ddx(p), ddy(p));
}

SHADER(offsets)
{
    float2 p = on_ground(uv);
    return (albedo.Sample(smooth, p, int2(1, 0)) + albedo.SampleBias(smooth, p, 1.5, int2(-2, 3))) / 2;
}

SHADER(gathers)
{
    return (albedo.GatherRed(smooth, uv) + albedo.GatherGreen(smooth, uv) + albedo.GatherBlue(smooth, uv * 0.7)) / 3;
}

SHADER(fetches)
{
    float4 sum = 0;
    for (int i = 0; i < 9; i++)
        sum += albedo.Load(int3(int2(position.xy) / 3 + int2(i % 3, i / 3), 0));
    return sum / 9;
}

SHADER(dependent)
{
    return albedo.SampleLevel(smooth, albedo.SampleLevel(smooth, uv, 0).rg * 37, 0);
}

SHADER(levels)
{
    return albedo.SampleLevel(smooth, uv, (hash(uint(position.x) + 997 * uint(position.y)) & 255) / 40.0);
}

SHADER(compared)
{
    float sum = 0;
    for (int i = 0; i < 9; i++)
        sum += albedo.SampleCmpLevelZero(shadow, uv * 0.9 + float2(i % 3, i / 3) / 1024, uv.x);
    return sum / 9;
}

SHADER(layered)
{
    return layers.Sample(smooth, float3(on_ground(uv), hash(uint(position.x) / 12) & 3));
}

SHADER(indexed)
{
    uint material = hash(uint(position.x) / 2 + 997 * (uint(position.y) / 2)) & 7;
    return materials[NonUniformResourceIndex(material)].SampleLevel(smooth, uv, 0);
}

SHADER(ramps)
{
    return ramp.Sample(smooth, uv.x + uv.y) + ramp.Sample(smooth, uv.x * uv.y);
}

SHADER(graded)
{
    return volume.SampleLevel(smooth, albedo.Sample(smooth, uv).rgb, 0);
}

SHADER(mirrored)
{
    return sky.SampleLevel(smooth, float3(uv * 6 - 3, sin(40 * uv.x)), 3 + 4 * uv.y);
}

SHADER(wash)
{
    return float4(uv, uv.x * uv.y, 0.3);
}
