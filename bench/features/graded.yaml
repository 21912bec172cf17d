# A 3D table of colours.
images: {albedo: ../assets/floor_albedo.png, volume: {type: 3d, size: [32, 32, 32], format: rgba16f}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:graded
