# Formats, several targets, mips, layers, samples, copies and feedback.
size: [64, 48]
images:
  output: {format: rgba8_srgb}
  light: {format: rgba16f, mips: true}
  ids: {format: r32u}
  small: {scale: 0.25, format: rgba32f}
  red: {size: [2, 2], format: r32f}
  stack: {size: [16, 16], format: rgba8, layers: 2, mips: 2}
  stack_depth: {size: [16, 16], format: d24s8, layers: 2, mips: 2}
  many: {samples: 4, format: rgba8_srgb}
passes:
  - name: two targets
    pixel: ../shaders/targets.hlsl:both
    color: [light, ids]
    clear: [[0, 0, 0, 0], [9]]
    blend: [add, off]
    scissor: [0, 0, 60, 48]
  - mips: light
  - {copy: {image: light, mip: 1}, to: small}
  - {copy: light, to: red}
  - color: {image: stack, mip: 1, layer: 1}
    clear: [1, 0.2, 0, 1]
    depth: {image: stack_depth, mip: 1, layer: 1, clear: 1}
  - vertex: ../shaders/targets.hlsl:wedge
    pixel: ../shaders/targets.hlsl:stripes
    vertices: 3
    color: {image: many, resolve: output}
    clear: [0, 0, 0.1, 1]
    depth: {clear: 1}
    channels: rgb
    alpha_to_coverage: true
    sample_shading: true
  - {pixel: ../shaders/targets.hlsl:swapped, bind: {source: output}}
expect:
  - ../golden/targets.png
  - {golden: ../golden/targets-small.exr, image: small}
  - {image: ids, pixel: [10, 0], value: 3}
  - {image: ids, pixel: [40, 0], value: 7}
  - {image: ids, pixel: [63, 0], value: 9}
  - {image: light, pixel: [0, 1], value: [0.03125, 0.125, -1, 1]}
  - {image: red, pixel: [0, 0], value: 1.01, tolerance: {absolute: 0.02}}
  - {image: stack, mip: 1, layer: 1, pixel: [7, 7], value: [255, 51, 0, 255]}
  - {image: stack, mip: 1, layer: 0, pixel: [7, 7], value: [1, 0, 0, 0], tolerance: {levels: 1}}
  - {image: stack_depth, mip: 1, layer: 1, pixel: [0, 0], value: 1}
