# Sampling with offsets and a bias.
images: {albedo: ../assets/floor_albedo.png}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:offsets
