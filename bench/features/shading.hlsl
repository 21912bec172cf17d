// Pixel shaders that cover the target, each with one habit of real ones.

struct Light
{
    float3 position;
    float range;
    float3 color;
};

Light lights[24];

float4 ps_lights(float4 position : SV_Position) : SV_Target
{
    float3 sum = 0;
    for (int i = 0; i < 24; i++)
    {
        float3 to_light = lights[i].position - float3(position.xy * 0.01, -1);
        float square = dot(to_light, to_light);
        if (square < lights[i].range + 50)
            sum += lights[i].color * saturate(to_light.z * rsqrt(square)) / (1 + square);
    }
    return float4(sum, 1);
}

float4 ps_sky(float4 position : SV_Position) : SV_Target
{
    const float planet_radius = 6371;
    float3 direction = normalize(float3(position.x / 720 - 0.9, 1 - position.y / 720, 1));
    float3 light = 0;
    float depth = 0;
    for (int i = 0; i < 8; i++)
    {
        float height = length(float3(0, planet_radius + 1, 0) + direction * i * 4) - planet_radius;
        float density = exp(-height / 8);
        depth += density;
        light += density * exp(-depth * float3(0.22, 0.13, 0.055));
    }
    return float4(0.15 * light, 1);
}
