// A pixel shader that needs no scene.
float time;

float4 main(float2 uv : TEXCOORD0) : SV_Target
{
    float ring = cos(20 * length(uv - 0.5) - time);
    return float4(uv, pow(0.5 + 0.5 * ring, 2.2), 1);
}

#ifdef TINTED
#include "offset.hlsli"
Texture2D picture;
SamplerState reader;
float3 tint;

float4 tinted(float2 uv : TEXCOORD0) : SV_Target
{
    return float4(picture.Sample(reader, uv).rgb * tint + TINTED / float(OFFSET), 1);
}
#endif

float4 faulty(float2 uv : TEXCOORD0) : SV_Target { return sqrt(uv.x - 0.5); }

float4 endless(float4 p : SV_Position) : SV_Target { while (p.x > 0) p.x += p.y; return p; }
