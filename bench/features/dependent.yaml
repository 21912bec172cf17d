# Sampling at coordinates that were sampled.
images: {albedo: ../assets/floor_albedo.png}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:dependent
