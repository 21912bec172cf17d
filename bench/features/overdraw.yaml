# A pixel shader that counts with atomics.
images: {counts: {format: r32u}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_overdraw
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
