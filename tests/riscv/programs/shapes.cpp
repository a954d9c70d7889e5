// Names that need demangling: a namespace, a method, a template and a lambda.

namespace geometry {

volatile int sides = 4;

struct Square {
  int side;
  __attribute__((noinline)) int area() const;
  __attribute__((always_inline)) int edge() const { return side * sides; }
};

int Square::area() const { return side * side + edge(); }

template <class Measure>
__attribute__((noinline)) int sum(const Square* squares, int count, Measure measure) {
  int result = 0;
  for (int i = 0; i < count; i++) result += measure(squares[i]);
  return result;
}

}  // namespace geometry

geometry::Square squares[] = {{1}, {2}, {3}};
volatile int count = 3, sink;

int main() {
  sink = geometry::sum(squares, count, [](const auto& square) { return square.area() ^ sink; });
  return 0;
}
