// Small functions over GLM's vectors, matrices and quaternions, one to a line, for bench/real_code.py.
#define GLM_ENABLE_EXPERIMENTAL
#include <glm/glm.hpp>
#include <glm/gtc/matrix_inverse.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtx/norm.hpp>

using namespace glm;

extern "C" vec3 add3(vec3 a, vec3 b) { return a + b; }
extern "C" vec2 sub2(vec2 a, vec2 b) { return a - b; }
extern "C" vec4 scale4(vec4 a, float k) { return a * k; }
extern "C" dvec3 div3d(dvec3 a, double k) { return a / k; }
extern "C" vec4 axpy4(float k, const vec4 &x, const vec4 &y) { return k * x + y; }
extern "C" vec3 neg3(const vec3 &a) { return -a; }
extern "C" float dot2(vec2 a, vec2 b) { return dot(a, b); }
extern "C" float dot3(vec3 a, vec3 b) { return dot(a, b); }
extern "C" double dot4d(const dvec4 &a, const dvec4 &b) { return dot(a, b); }
extern "C" vec3 cross3(vec3 a, vec3 b) { return cross(a, b); }
extern "C" dvec3 cross3d(const dvec3 &a, const dvec3 &b) { return cross(a, b); }
extern "C" float length3(vec3 a) { return length(a); }
extern "C" double length2d(dvec2 a) { return length(a); }
extern "C" float distance3(const vec3 &a, const vec3 &b) { return distance(a, b); }
extern "C" float distance_squared4(vec4 a, vec4 b) { return distance2(a, b); }
extern "C" vec3 normalize3(vec3 a) { return normalize(a); }
extern "C" dvec4 normalize4d(const dvec4 &a) { return normalize(a); }
extern "C" vec2 normalize2(vec2 a) { return normalize(a); }
extern "C" vec3 reflect3(vec3 i, vec3 n) { return reflect(i, n); }
extern "C" vec3 refract3(const vec3 &i, const vec3 &n, float eta) { return refract(i, n, eta); }
extern "C" vec3 face3(vec3 n, vec3 i, vec3 r) { return faceforward(n, i, r); }
extern "C" vec3 mix3(vec3 a, vec3 b, float t) { return mix(a, b, t); }
extern "C" vec4 mix4(const vec4 &a, const vec4 &b, const vec4 &t) { return mix(a, b, t); }
extern "C" vec3 clamp3(vec3 a, float lo, float hi) { return clamp(a, lo, hi); }
extern "C" vec4 min4(vec4 a, vec4 b) { return min(a, b); }
extern "C" dvec2 max2d(dvec2 a, dvec2 b) { return max(a, b); }
extern "C" vec3 abs3(vec3 a) { return abs(a); }
extern "C" vec3 sign3(vec3 a) { return sign(a); }
extern "C" vec4 floor4(vec4 a) { return floor(a); }
extern "C" vec2 fract2(vec2 a) { return fract(a); }
extern "C" vec3 mod3(vec3 a, float m) { return mod(a, m); }
extern "C" vec3 step3(float e, vec3 a) { return step(e, a); }
extern "C" float smooth1(float a, float b, float x) { return smoothstep(a, b, x); }
extern "C" vec3 smooth3(vec3 a, vec3 b, vec3 x) { return smoothstep(a, b, x); }
extern "C" vec3 sqrt3(vec3 a) { return sqrt(a); }
extern "C" vec4 rsqrt4(vec4 a) { return inversesqrt(a); }
extern "C" vec2 sin2(vec2 a) { return sin(a); }
extern "C" vec3 exp3(const vec3 &a) { return exp(a); }
extern "C" vec3 pow3(vec3 a, vec3 b) { return pow(a, b); }
extern "C" vec3 radians3(vec3 a) { return radians(a); }
extern "C" bool any_less3(vec3 a, vec3 b) { return any(lessThan(a, b)); }
extern "C" bool equal4(const vec4 &a, const vec4 &b) { return a == b; }
extern "C" dvec3 widen3(vec3 a) { return dvec3(a); }
extern "C" ivec2 to_int2(vec2 a) { return ivec2(a); }
extern "C" vec2 apply2(mat2 m, vec2 v) { return m * v; }
extern "C" vec3 apply3(const mat3 &m, vec3 v) { return m * v; }
extern "C" vec4 apply4(const mat4 &m, const vec4 &v) { return m * v; }
extern "C" vec4 apply_left4(vec4 v, const mat4 &m) { return v * m; }
extern "C" vec3 point4(const mat4 &m, vec3 p) { return vec3(m * vec4(p, 1)); }
extern "C" mat2 product2(mat2 a, mat2 b) { return a * b; }
extern "C" mat3 product3(const mat3 &a, const mat3 &b) { return a * b; }
extern "C" dmat3 product3d(dmat3 a, dmat3 b) { return a * b; }
extern "C" mat4 product4(const mat4 &a, const mat4 &b) { return a * b; }
extern "C" mat4 sum4(const mat4 &a, const mat4 &b) { return a + b; }
extern "C" mat3 times3(const mat3 &a, float k) { return a * k; }
extern "C" mat3 outer3(vec3 a, vec3 b) { return outerProduct(a, b); }
extern "C" mat2 gram2(const mat2 &a) { return transpose(a) * a; }
extern "C" float det2(mat2 m) { return determinant(m); }
extern "C" float det3(const mat3 &m) { return determinant(m); }
extern "C" double det4d(const dmat4 &m) { return determinant(m); }
extern "C" mat2 inverse2(mat2 m) { return inverse(m); }
extern "C" mat3 inverse3(const mat3 &m) { return inverse(m); }
extern "C" mat4 inverse4(const mat4 &m) { return inverse(m); }
extern "C" mat3 normal_matrix(const mat3 &m) { return inverseTranspose(m); }
extern "C" mat4 translated(const mat4 &m, vec3 v) { return translate(m, v); }
extern "C" mat4 scaled(const mat4 &m, vec3 v) { return scale(m, v); }
extern "C" mat4 rotated(const mat4 &m, float a, vec3 v) { return rotate(m, a, v); }
extern "C" mat4 view(vec3 eye, vec3 at, vec3 up) { return lookAt(eye, at, up); }
extern "C" mat4 lens(float fov, float aspect, float n, float f) { return perspective(fov, aspect, n, f); }
extern "C" mat4 box(float l, float r, float b, float t) { return ortho(l, r, b, t); }
extern "C" mat4 cone(float r, float t, float n, float f) { return frustum(-r, r, -t, t, n, f); }
extern "C" quat compose(quat a, quat b) { return a * b; }
extern "C" vec3 turn(const quat &q, const vec3 &v) { return q * v; }
extern "C" quat unit(quat q) { return normalize(q); }
extern "C" dquat undo(const dquat &q) { return inverse(q); }
extern "C" quat about(float a, vec3 v) { return angleAxis(a, v); }
extern "C" mat3 as_matrix(const quat &q) { return mat3_cast(q); }
extern "C" quat as_quaternion(const mat3 &m) { return quat_cast(m); }
extern "C" quat between(quat a, quat b, float t) { return slerp(a, b, t); }
extern "C" quat from_euler(vec3 e) { return quat(e); }
extern "C" float yaw_of(const quat &q) { return yaw(q); }
extern "C" void accumulate3(vec3 &a, const vec3 &b, float k) { a += b * k; }
extern "C" void halve4(mat4 &m) { m *= 0.5f; }
extern "C" void advance(vec3 *p, const vec3 *v, float dt, int n) { for (int i = 0; i < n; i++) p[i] += v[i] * dt; }
