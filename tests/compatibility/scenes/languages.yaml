# SPIR-V, its assembly, GLSL and Shadertoy. No version of glslang can change these values.
size: [32, 32]
samplers:
  clamped: {filter: nearest, address: clamp}
images:
  flag: {file: ../assets/flag.png, sampler: clamped}
  sky: ../assets/sky.png
  iChannel0: ../assets/flag.png
  binary: {}
  stages: {size: [1, 1]}
buffers:
  word: {bytes: 4}
passes:
  - {pixel: ../shaders/lone.spv, color: binary}
  - {compute: ../shaders/seven.spvasm, groups: 1, bind: {"2.5": word}}
  - vertex: ../shaders/cover.vert
    pixel: ../shaders/combined.frag
    vertices: 3
    color: stages
    uniforms: {pairs: [[0, 0.2], [0.4, 1]]}
    bind: {first: flag, second: {image: sky, sampler: clamped}}
  - pixel: ../shaders/toy.glsl
expect:
  - {golden: ../golden/lone.png, image: binary}
  - {buffer: word, uint: 7}
  - {image: stages, pixel: [0, 0], value: [51, 240, 165, 255]}
  - {pixel: [0, 0], value: [255, 255, 0, 255]}
  - {pixel: [0, 31], value: [0, 255, 0, 255]}
