// Stops with a signal below C++ functions.
namespace shapes {

struct Circle {
  [[gnu::always_inline]] void check() const { __builtin_trap(); }
  [[gnu::noinline]] void draw(int times) const;
};

void Circle::draw(int /*times*/) const { check(); }

}  // namespace shapes

int main(int count, char** /*arguments*/) { shapes::Circle{}.draw(count); }
