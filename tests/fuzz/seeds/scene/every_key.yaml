size: [8, 8]
fps: 30
camera: {eye: [0, 1, 3], target: [0, 0, 0], up: [0, 1, 0], fov: 40, near: 0.1, far: 9}
defines: {GAIN: 1}
include: [.]
flags: [-O0]
images:
  cube: {type: cube, size: [4, 4], mips: true, format: rgba16f, sampler: smooth}
  many: {scale: 0.5, samples: 4}
  half: {size: [4, 4], layers: 2, type: array}
samplers:
  smooth: {address: [clamp, border], border: white, filter: nearest, anisotropy: 2, max_lod: 3}
buffers:
  corners: {float: [[-1, -1, 0], [3, -1, 0], [-1, 3, 0]], bytes: 64, format: rgb32f}
  order: {ushort: [0, 1, 2]}
  list: {bytes: 64, counter: count}
  count: {uint: [1, 1, 1]}
uniforms:
  lights: &lights [{color: [1, 0.9, 0.8], lit: true}]
  turn: view_projection
constants: {steps: 2}
variants: {other: {defines: {GAIN: 2}, uniforms: {lights: *lights}}}
passes:
  - name: shapes
    vertex: a.hlsl:vs
    pixel: a.hlsl:ps
    attributes: {POSITION: {buffer: corners, offset: 0, stride: 12, per_instance: false}}
    indices: {buffer: order, type: ushort}
    topology: triangle_strip
    instances: 2
    color: [{image: many, resolve: half}]
    clear: [[1, 0, 0, 1]]
    bind: {sky: {image: cube, mip: 1}}
    blend: [{color: [one, zero, min], alpha: [one, one], constant: [1, 1, 1, 1]}]
    viewport: [0, 0, 4, 4]
    scissor: [0, 0, 3, 3]
    cull: back
    channels: rgb
  - vertex: a.hlsl:vs
    mesh: a.obj
    color: []
    depth: {test: less, clear: 1, bias: 1}
    stencil: {clear: 1, pass: zero, reference: 3, back: {test: never}}
  - {compute: "a.hlsl:cs", groups: [1, 1, 1], repeat: 2}
  - {copy: {image: half, layer: 1}, to: output}
  - {mips: cube, once: true}
  - zero: list
@@ a.hlsl
struct light { float3 color; bool lit; };
cbuffer frame { light lights[2]; float4x4 turn; float time; };
[[vk::constant_id(0)]] const int steps = 1;
TextureCube sky;
SamplerState smooth;
AppendStructuredBuffer<float> list;
float4 vs(float3 at : POSITION) : SV_Position { return mul(turn, float4(at, 1)); }
float4 ps() : SV_Target { return GAIN * sky.Sample(smooth, lights[0].color); }
[numthreads(1, 1, 1)] void cs() { list.Append(time + steps); }
@@ a.obj
v 0 0 0
v 1 0 0
v 0 1 0
f 1 2 3
