// A model on a floor, lit by a sun that casts shadows through a depth map.

float4x4 view_projection;   // these three are built in
float3 camera_position;
float time;

float3 sun;
float3 paint;
float gloss;

Texture2D<float> shadow_map;
SamplerComparisonState shadow_test;

struct Surface
{
    float4 position : SV_Position;
    float3 world : WORLD;
    float3 normal : NORMAL;
    float3 color : COLOR;
};

// The sun's view: parallel rays over a box 6 units wide.
float3 seen_from_sun(float3 world)
{
    float3 back = normalize(sun), right = normalize(cross(float3(0, 1, 0), back));
    return float3(dot(world, right) / 3, dot(world, cross(back, right)) / 3, 0.5 - dot(world, back) / 20);
}

float3 spin(float3 v)
{
    float s, c;
    sincos(0.5 * time + 0.4, s, c);
    return float3(c * v.x + s * v.z, v.y, c * v.z - s * v.x);
}

Surface surface_at(float3 world, float3 normal, float3 color)
{
    Surface output = { mul(view_projection, float4(world, 1)), world, normal, color };
    return output;
}

float4 vs_shadow(float3 position : POSITION) : SV_Position
{
    return float4(seen_from_sun(spin(position)), 1);
}

Surface vs_model(float3 position : POSITION, float3 normal : NORMAL)
{
    return surface_at(spin(position), spin(normal), paint);
}

Surface vs_floor(uint id : SV_VertexID)
{
    return surface_at(float3(id & 1 ? 40 : -40, -1.05, id & 2 ? 40 : -40), float3(0, 1, 0), 0.5);
}

float sunlight(float3 world)
{
    float3 p = seen_from_sun(world);
    float lit = 0;
    for (int i = 0; i < 16; i++)
    {
        float2 uv = float2(0.5, -0.5) * p.xy + 0.5 + (float2(i % 4, i / 4) - 1.5) / 700;
        lit += shadow_map.SampleCmpLevelZero(shadow_test, uv, min(p.z, 1)) / 16;
    }
    return lit;
}

float4 ps_main(Surface input) : SV_Target
{
    float3 n = normalize(input.normal), l = normalize(sun), v = normalize(camera_position - input.world);
    float direct = saturate(dot(n, l)) * sunlight(input.world + 0.03 * n);
    float highlight = 0.04 * gloss * pow(saturate(dot(n, normalize(l + v))), gloss);
    float3 color = input.color * lerp(float3(0.1, 0.08, 0.08), float3(0.16, 0.22, 0.36), 0.5 + 0.5 * n.y);
    color += float3(1.9, 1.55, 1.15) * direct * (input.color + highlight);
    color = lerp(float3(0.01, 0.012, 0.02), color, exp(-0.16 * dot(input.world.xz, input.world.xz)));
    return float4(pow(1 - exp(-color), 1 / 2.2), 1);
}
