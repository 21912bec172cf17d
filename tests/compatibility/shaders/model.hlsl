// Everything that a mesh, its material and the camera supply.
float4x4 view, projection, view_projection, inverse_view_projection;
float3 camera_position, emissive_factor;
float4 base_color_factor;
float metallic_factor, roughness_factor, normal_scale, occlusion_strength, alpha_cutoff, alpha_blend;
Texture2D base_color_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map;
SamplerState material_sampler;

float4 vertex(float3 position : POSITION, float3 normal : NORMAL, float4 color : COLOR,
              out float4 shade : COLOR) : SV_Position
{
    float4 again = mul(inverse_view_projection, mul(view_projection, float4(position, 1)));
    shade = color * (0.4 + 0.6 * saturate(dot(normal, normalize(camera_position - again.xyz))));
    return mul(projection, mul(view, float4(position, 1)));
}

float4 shaded(float4 shade : COLOR) : SV_Target { return float4(shade.rgb, 1); }

float4 material(float2 uv : TEXCOORD, float3 normal : NORMAL, float4 tangent : TANGENT) : SV_Target
{
    float3 color = base_color_map.Sample(material_sampler, uv).rgb * base_color_factor.rgb;
    color += emissive_map.Sample(material_sampler, uv).rgb * emissive_factor + 0.1 * (normal + tangent.xyz);
    color *= metallic_roughness_map.Load(0).b * normal_map.Load(0).b * occlusion_map.Load(0).r;
    float3 factors = float3(metallic_factor + alpha_cutoff, roughness_factor + alpha_blend, normal_scale * occlusion_strength);
    return float4(color + 0.1 * factors, 1);
}
