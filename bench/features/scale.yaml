# Copying to another size.
images: {a: ../assets/floor_albedo.png}
passes:
  - {copy: a, to: output, repeat: 2}
