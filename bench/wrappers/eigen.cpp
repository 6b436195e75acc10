// Small functions over Eigen's fixed-size matrices, one to a line, for bench/real_code.py.
#include <Eigen/Dense>

using namespace Eigen;
#define IN(type) const type &

extern "C" Vector3f add3f(IN(Vector3f) a, IN(Vector3f) b) { return a + b; }
extern "C" Vector4f add4f(IN(Vector4f) a, IN(Vector4f) b) { return a + b; }
extern "C" Vector2d sub2d(IN(Vector2d) a, IN(Vector2d) b) { return a - b; }
extern "C" Vector3d scale3d(IN(Vector3d) a, double k) { return a * k; }
extern "C" Vector4d div4d(IN(Vector4d) a, double k) { return a / k; }
extern "C" Vector4f axpy4f(float k, IN(Vector4f) x, IN(Vector4f) y) { return k * x + y; }
extern "C" Vector3d lerp3d(IN(Vector3d) a, IN(Vector3d) b, double t) { return a + t * (b - a); }
extern "C" Vector2f neg2f(IN(Vector2f) a) { return -a * 2; }
extern "C" float dot3f(IN(Vector3f) a, IN(Vector3f) b) { return a.dot(b); }
extern "C" float dot4f(IN(Vector4f) a, IN(Vector4f) b) { return a.dot(b); }
extern "C" double dot3d(IN(Vector3d) a, IN(Vector3d) b) { return a.dot(b); }
extern "C" Vector3f cross3f(IN(Vector3f) a, IN(Vector3f) b) { return a.cross(b); }
extern "C" Vector3d cross3d(IN(Vector3d) a, IN(Vector3d) b) { return a.cross(b); }
extern "C" float norm3f(IN(Vector3f) a) { return a.norm(); }
extern "C" double norm4d(IN(Vector4d) a) { return a.norm(); }
extern "C" double squared2d(IN(Vector2d) a) { return a.squaredNorm(); }
extern "C" double distance3d(IN(Vector3d) a, IN(Vector3d) b) { return (a - b).norm(); }
extern "C" Vector3f unit3f(IN(Vector3f) a) { return a.normalized(); }
extern "C" Vector2d unit2d(IN(Vector2d) a) { return a.normalized(); }
extern "C" float sum4f(IN(Vector4f) a) { return a.sum(); }
extern "C" double mean3d(IN(Vector3d) a) { return a.mean(); }
extern "C" double prod4d(IN(Vector4d) a) { return a.prod(); }
extern "C" float largest3f(IN(Vector3f) a) { return a.maxCoeff(); }
extern "C" float least4f(IN(Vector4f) a) { return a.minCoeff(); }
extern "C" double taxi3d(IN(Vector3d) a) { return a.lpNorm<1>(); }
extern "C" Vector4f abs4f(IN(Vector4f) a) { return a.cwiseAbs(); }
extern "C" Vector3f min3f(IN(Vector3f) a, IN(Vector3f) b) { return a.cwiseMin(b); }
extern "C" Vector4d hadamard4d(IN(Vector4d) a, IN(Vector4d) b) { return a.cwiseProduct(b); }
extern "C" Vector2d roots2d(IN(Vector2d) a) { return a.cwiseSqrt(); }
extern "C" Array3f poly3f(IN(Array3f) a) { return a.square() + 2 * a + 1; }
extern "C" Vector3d widen3(IN(Vector3f) a) { return a.cast<double>(); }
extern "C" bool close3d(IN(Vector3d) a, IN(Vector3d) b) { return a.isApprox(b); }
extern "C" float at3f(IN(Vector3f) a, int i) { return 2 * a[i]; }
extern "C" Vector2f apply2f(IN(Matrix2f) m, IN(Vector2f) v) { return m * v; }
extern "C" Vector3f apply3f(IN(Matrix3f) m, IN(Vector3f) v) { return m * v; }
extern "C" Vector3d apply3d(IN(Matrix3d) m, IN(Vector3d) v) { return m * v; }
extern "C" Vector4f apply4f(IN(Matrix4f) m, IN(Vector4f) v) { return m * v; }
extern "C" Vector3d back3d(IN(Matrix3d) m, IN(Vector3d) v) { return m.transpose() * v; }
extern "C" Matrix2d product2d(IN(Matrix2d) a, IN(Matrix2d) b) { return a * b; }
extern "C" Matrix2f product2f(IN(Matrix2f) a, IN(Matrix2f) b) { return a * b; }
extern "C" Matrix3f product3f(IN(Matrix3f) a, IN(Matrix3f) b) { return a * b; }
extern "C" Matrix3d product3d(IN(Matrix3d) a, IN(Matrix3d) b) { return a * b; }
extern "C" Matrix4f product4f(IN(Matrix4f) a, IN(Matrix4f) b) { return a * b; }
extern "C" Matrix3d plus3d(IN(Matrix3d) a, IN(Matrix3d) b) { return a + b; }
extern "C" Matrix4f times4f(IN(Matrix4f) a, float k) { return a * k; }
extern "C" Matrix2d symmetric2d(IN(Matrix2d) a) { return (a + a.transpose()) / 2; }
extern "C" Matrix3f outer3f(IN(Vector3f) a, IN(Vector3f) b) { return a * b.transpose(); }
extern "C" double form2d(IN(Matrix2d) m, IN(Vector2d) v) { return v.dot(m * v); }
extern "C" double trace3d(IN(Matrix3d) m) { return m.trace(); }
extern "C" float trace4f(IN(Matrix4f) m) { return m.trace(); }
extern "C" float frobenius2f(IN(Matrix2f) m) { return m.norm(); }
extern "C" double det2d(IN(Matrix2d) m) { return m.determinant(); }
extern "C" float det3f(IN(Matrix3f) m) { return m.determinant(); }
extern "C" double det3d(IN(Matrix3d) m) { return m.determinant(); }
extern "C" double det4d(IN(Matrix4d) m) { return m.determinant(); }
extern "C" Matrix2f inverse2f(IN(Matrix2f) m) { return m.inverse(); }
extern "C" Matrix2d inverse2d(IN(Matrix2d) m) { return m.inverse(); }
extern "C" Matrix3d inverse3d(IN(Matrix3d) m) { return m.inverse(); }
extern "C" float columns3f(IN(Matrix3f) m) { return m.col(0).dot(m.col(1)); }
extern "C" double corner4d(IN(Matrix4d) m) { return m.block<2, 2>(0, 0).sum(); }
extern "C" Matrix2f shift2f(IN(Matrix2f) m, float k) { return m - k * Matrix2f::Identity(); }
extern "C" Quaternionf compose(IN(Quaternionf) a, IN(Quaternionf) b) { return a * b; }
extern "C" Vector3d turn(IN(Quaterniond) q, IN(Vector3d) v) { return q * v; }
extern "C" Matrix3d as_matrix(IN(Quaterniond) q) { return q.toRotationMatrix(); }
extern "C" Quaterniond undo(IN(Quaterniond) q) { return q.inverse(); }
extern "C" Vector2d spin(double a, IN(Vector2d) v) { return Rotation2Dd(a) * v; }
extern "C" void accumulate3d(Vector3d &a, IN(Vector3d) b, double k) { a += k * b; }
extern "C" void normalize4f(Vector4f &a) { a.normalize(); }
extern "C" void into2d(Matrix2d &c, IN(Matrix2d) a, IN(Matrix2d) b) { c.noalias() = a * b; }
