float4 vs(uint i : SV_VertexID, out uint rate : SV_ShadingRate) : SV_Position {
    rate = 4; // 2 x 1
    return float4(i == 1 ? 0.9 : -0.9, i == 2 ? -0.9 : 0.9, 0, 1);
}

float4 ps(float4 p : SV_Position, uint rate : SV_ShadingRate, uint inner : SV_InnerCoverage) : SV_Target {
    return float4(2 * p.xy, rate, 1 + inner) / 255;
}
