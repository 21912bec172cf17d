size: [2, 1]
buffers:
  one: {uint: [1, 1, 1]}
passes:
  - amplification: &launch ../shaders/meshes.hlsl:launch
    mesh: &build ../shaders/meshes.hlsl:build
    pixel: &shade ../shaders/meshes.hlsl:shade
    groups: [2, 1, 1]
    uniforms: {red: 0}
  - {task: *launch, mesh: *build, pixel: *shade, indirect: one, uniforms: {red: 1}}
expect:
  - {pixel: [0, 0], value: [255, 0, 0, 255]}
  - {pixel: [1, 0], value: [0, 255, 0, 255]}
