# --variant other
# view
buffers: {sums: {float: [0.5, 2]}}
passes:
  - pixel: a.hlsl
  - {color: [], depth: {clear: 0.5}}
variants: {other: {uniforms: {gain: 1}, expect_failure: it is wrong}}
expect:
  - {golden: late.png, frame: 2, tolerance: {levels: 1, percent: 0.1}}
  - {golden: depth.exr, image: depth, mip: 0, layer: 0}
  - {pixel: [1, 2], value: [255, 128, 0, 255], tolerance: {absolute: 0.1}}
  - {buffer: sums, offset: 4, float: [3], tolerance: {ulp: 2}}
@@ a.hlsl
float gain;
StructuredBuffer<float> sums;
float4 main() : SV_Target { return gain * sums[0]; }
