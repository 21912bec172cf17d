# Nine texel fetches.
images: {albedo: ../assets/floor_albedo.png}
passes:
  - pixel: textures.hlsl:fetches
