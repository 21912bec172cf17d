# Blending into rg11b10f.
images: {output: {format: rg11b10f}}
passes:
  - {pixel: "textures.hlsl:wash", blend: alpha, repeat: 4}
