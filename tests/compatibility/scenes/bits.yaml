# The last bits of arithmetic, interpolation and sampling. bits.hlsl numbers the hashes.
size: [48, 48]
flags: [-enable-16bit-types]
images:
  picture: ../assets/flag.png
  floats: ../assets/floats.exr
samplers:
  smooth: {}
  sharp: {anisotropy: 8, address: mirror}
buffers:
  hashes: {bytes: 104}
passes:
  - {compute: ../shaders/bits.hlsl:arithmetic, groups: 32}
  - {vertex: ../shaders/bits.hlsl:slanted, pixel: ../shaders/bits.hlsl:shade, vertices: 3, color: []}
expect:
  buffer: hashes
  uint: [0xB9E20698, 0x937319B1, 0x7E6057F3, 0x3D0603F2, 0x2F06138D,
         0xB506EBBF, 0xDB85687C, 0x8AF3B4FF, 0x64B2FCFA, 0x03FAEA8F,
         0xAF7244EB, 0xDC33A0C0, 0xE80F99E2, 0x5FA17759, 0xCF942565,
         0x4DA50A71, 0x63BD2EB1, 0x32969841, 0x598138A3, 0x05364DB8,
         0x3AC42151, 0xF54AB75B, 0x928CEEBA, 0x6ECCD848, 0x87BFC0C1,
         0x5B6C9135]
