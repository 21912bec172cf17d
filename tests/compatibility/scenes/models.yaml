# OBJ, glTF and GLB, with the scene's shaders and with the built-in ones.
size: [128, 128]
camera: {eye: [1.5, 1.8, 4], target: [0, 0.2, 0], up: [0.1, 1, 0], fov: 35, near: 0.5, far: 20}
passes:
  - vertex: ../shaders/model.hlsl:vertex
    pixel: ../shaders/model.hlsl:shaded
    mesh: ../assets/pyramid.obj
    viewport: [0, 0, 64, 64]
    clear: [0.1, 0.1, 0.1, 1]
    depth: {clear: 1}
    cull: back
  - {mesh: ../assets/pyramid.obj, viewport: [64, 0, 64, 64], depth: {}}
  - {mesh: ../assets/panes.gltf, pixel: ../shaders/model.hlsl:material, viewport: [0, 64, 64, 64], depth: {}}
  - {mesh: ../assets/panes.glb, viewport: [64, 64, 64, 64], depth: {}}
expect:
  - ../golden/models.png
  - {image: depth, pixel: [0, 0], value: 1}
