# A tile for each way to blend a ramp into the background.
size: [256, 128]
passes:
  - clear: [0.2, 0.4, 0.8, 0.6]
  - {viewport: [0, 0, 30, 30], pixel: &ramp ../shaders/tile.hlsl:ramp, blend: off}
  - {viewport: [32, 0, 30, 30], pixel: *ramp, blend: alpha}
  - {viewport: [64, 0, 30, 30], pixel: *ramp, blend: add}
  - {viewport: [96, 0, 30, 30], pixel: *ramp, blend: premultiplied}
  - {viewport: [128, 0, 30, 30], pixel: *ramp, blend: multiply}
  - {viewport: [160, 0, 30, 30], pixel: *ramp, channels: rb}
  - {viewport: [192, 0, 30, 30], pixel: *ramp, blend: {color: [one, one, subtract], alpha: [one, one, add]}}
  - {viewport: [224, 0, 30, 30], pixel: *ramp, blend: {color: [one, one, reverse_subtract], alpha: [one, one, add]}}
  - {viewport: [0, 32, 30, 30], pixel: *ramp, blend: {color: [one, one, min], alpha: [one, one, add]}}
  - {viewport: [32, 32, 30, 30], pixel: *ramp, blend: {color: [one, one, max], alpha: [one, one, add]}}
  - {viewport: [64, 32, 30, 30], pixel: *ramp, blend: {color: [zero, src_color]}}
  - {viewport: [96, 32, 30, 30], pixel: *ramp, blend: {color: [one, src_color]}}
  - {viewport: [128, 32, 30, 30], pixel: *ramp, blend: {color: [src_color, src_color]}}
  - {viewport: [160, 32, 30, 30], pixel: *ramp, blend: {color: [one_minus_src_color, src_color]}}
  - {viewport: [192, 32, 30, 30], pixel: *ramp, blend: {color: [dst_color, src_color]}}
  - {viewport: [224, 32, 30, 30], pixel: *ramp, blend: {color: [one_minus_dst_color, src_color]}}
  - {viewport: [0, 64, 30, 30], pixel: *ramp, blend: {color: [src_alpha, src_color]}}
  - {viewport: [32, 64, 30, 30], pixel: *ramp, blend: {color: [one_minus_src_alpha, src_color]}}
  - {viewport: [64, 64, 30, 30], pixel: *ramp, blend: {color: [dst_alpha, src_color]}}
  - {viewport: [96, 64, 30, 30], pixel: *ramp, blend: {color: [one_minus_dst_alpha, src_color]}}
  - {viewport: [128, 64, 30, 30], pixel: *ramp, blend: {color: [src_alpha_saturate, src_color]}}
  - {viewport: [160, 64, 30, 30], pixel: *ramp, blend: {color: [constant_color, zero], alpha: [one, one], constant: [1, 0.3, 0.6, 0.8]}}
  - {viewport: [192, 64, 30, 30], pixel: *ramp, blend: {color: [one_minus_constant_color, zero], alpha: [one, one], constant: [1, 0.3, 0.6, 0.8]}}
  - {viewport: [224, 64, 30, 30], pixel: *ramp, blend: {color: [constant_alpha, zero], alpha: [one, one], constant: [1, 0.3, 0.6, 0.8]}}
  - {viewport: [0, 96, 30, 30], pixel: *ramp, blend: {color: [one_minus_constant_alpha, zero], alpha: [one, one], constant: [1, 0.3, 0.6, 0.8]}}
  - {viewport: [32, 96, 30, 30], pixel: ../shaders/tile.hlsl:two_sources, blend: {color: [one, src1_color], alpha: [one, one]}}
  - {viewport: [64, 96, 30, 30], pixel: ../shaders/tile.hlsl:two_sources, blend: {color: [one, one_minus_src1_color], alpha: [one, one]}}
  - {viewport: [96, 96, 30, 30], pixel: ../shaders/tile.hlsl:two_sources, blend: {color: [one, src1_alpha], alpha: [one, one]}}
  - {viewport: [128, 96, 30, 30], pixel: ../shaders/tile.hlsl:two_sources, blend: {color: [one, one_minus_src1_alpha], alpha: [one, one]}}
expect: ../golden/blending.png
