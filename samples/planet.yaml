# An amplification shader culls patches of a planet, and a mesh shader builds the rest.
size: [480, 270]
camera: {eye: [0.5, 0.9, 2.3], target: [-0.12, 0.42, 0], fov: 34}

images:
  smooth: {samples: 4}

uniforms:
  sun: normalize(float3(-0.7, 0.45, 0.55))
  patches: 10
  relief: 0.065

passes:
  - name: sky
    pixel: planet.hlsl:ps_sky
    color: smooth

  - name: planet
    amplification: planet.hlsl:as_main
    mesh: planet.hlsl:ms_main
    pixel: planet.hlsl:ps_ground
    groups: ceil(6 * 10 * 10 / 32)   # a thread for each patch
    color: {image: smooth, resolve: output}
    depth: {clear: 1}
    cull: back

expect: golden/planet.png
