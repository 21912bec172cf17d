# Scattering in air, which is mostly exponentials.
passes:
  - pixel: shading.hlsl:ps_sky
