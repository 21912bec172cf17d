// This shader has a bug on purpose: the ball's shaded side is black, and should be blue. Find it with
//   shale render samples/bug.yaml --check -o bug.png

float2 resolution;

float4 main(float4 position : SV_Position) : SV_Target
{
    float2 p = (2 * position.xy - resolution) / (0.8 * resolution.y);
    if (dot(p, p) >= 1)
        return float4(0.75, 0.78, 0.84, 1);

    float3 normal = float3(p.x, -p.y, sqrt(1 - dot(p, p)));
    float facing = dot(normal, float3(-0.64, 0.6, 0.48));
    float lit = pow(facing, 1.5);
    return float4(float3(0.1, 0.2, 0.5) + lit * float3(0.9, 0.6, 0.3), 1);
}
