# A planet of 13,824 meshlets of 98 triangles each, of which a task shader culls two in three.
size: [1280, 720]
camera: {eye: [0.5, 0.9, 2.3], target: [-0.12, 0.42, 0], fov: 34}

uniforms:
  sun: normalize(float3(-0.7, 0.45, 0.55))
  patches: 48
  relief: 0.065

passes:
  - amplification: ../samples/planet.hlsl:as_main
    mesh: ../samples/planet.hlsl:ms_main
    pixel: ../samples/planet.hlsl:ps_ground
    groups: 6 * 48 * 48 / 32
    clear: [0.045, 0.055, 0.1, 1]
    depth: {clear: 1}
    cull: back
