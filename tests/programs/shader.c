// Draws with a slow fragment shader, which llvmpipe compiles to machine code.
#define GL_GLEXT_PROTOTYPES
#include <GL/osmesa.h>
#include <stddef.h>

enum {
    SIDE = 128
};

static const char *const source = "uniform int rounds;"
                                  "void main() {"
                                  "    vec2 z = gl_FragCoord.xy;"
                                  "    for (int i = 0; i < rounds; i++)"
                                  "        z = sqrt(z + z.yx);"
                                  "    gl_FragColor = vec4(z, 0.0, 1.0);"
                                  "}";

int main(void)
{
    static GLuint pixels[SIDE * SIDE];
    OSMesaContext context = OSMesaCreateContext(OSMESA_RGBA, NULL);
    if (!context || !OSMesaMakeCurrent(context, pixels, GL_UNSIGNED_BYTE, SIDE, SIDE))
        return 1;
    GLuint shader = glCreateShader(GL_FRAGMENT_SHADER), program = glCreateProgram();
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glLinkProgram(program);
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "rounds"), 200);
    for (int frame = 0; frame < 100; frame++) {
        glRectf(-1, -1, 1, 1);
        glFinish();
    }
    return glGetError() != GL_NO_ERROR;
}
