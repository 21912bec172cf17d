// The first triangle: three corners from SV_VertexID, with a colour at each.

struct Varyings
{
    float4 position : SV_Position;
    float3 color : COLOR;
};

static const float2 corners[3] = { float2(0, 0.8), float2(-0.5, -0.7), float2(0.5, -0.7) };
static const float3 colors[3] = { float3(1, 0.3, 0.2), float3(0.2, 0.9, 0.5), float3(0.2, 0.4, 1) };

Varyings vs_main(uint id : SV_VertexID)
{
    Varyings output;
    output.position = float4(corners[id], 0, 1);
    output.color = colors[id];
    return output;
}

float4 ps_main(Varyings input) : SV_Target
{
    return float4(input.color, 1);
}
