# Voxelisation into one list.
buffers: {totals: {bytes: 4}, entries: {bytes: 8388608}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_voxel_list
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
