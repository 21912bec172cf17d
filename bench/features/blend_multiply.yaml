# Blending by a product.
passes:
  - {pixel: "textures.hlsl:wash", blend: multiply, repeat: 4}
