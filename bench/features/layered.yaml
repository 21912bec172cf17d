# An array of textures.
images: {layers: {type: array, file: [&a ../assets/floor_albedo.png, *a, *a, *a]}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:layered
