#version 450
layout(location = 1) out vec4 shade;
uniform mat2 pairs;
void main() {
    shade = vec4(pairs[0], pairs[1]);
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
