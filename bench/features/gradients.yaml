# Sampling with explicit gradients.
images: {albedo: ../assets/floor_albedo.png}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:gradients
