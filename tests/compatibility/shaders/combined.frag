#version 450
layout(location = 1) in vec4 shade;
uniform sampler2D first, second;
out vec4 color;
void main() { color = vec4(shade.y, texture(first, vec2(1.3, 0)).r, texture(second, vec2(0.45, 0)).r, shade.w); }
