# Voxelisation by atomic maxima.
buffers: {totals: {bytes: 4194304}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_voxels
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
