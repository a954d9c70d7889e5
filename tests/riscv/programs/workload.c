/* Inlining, recursion, tail calls, an indirect call, a jump table, a longjmp and a division. */

#define CALLED __attribute__((noipa))
#define INLINED static inline __attribute__((always_inline))

int values[24];
volatile int sink;
static void* resume[5];

INLINED int clip(int value) { return value > 90 ? 90 : value; }
INLINED int weigh(int value, int weight) { return clip(value * weight) + 1; }

CALLED int total(int count, int weight) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += weigh(values[i] = i * 3, weight);
  return sum;
}

CALLED int quotients(int count, int divisor) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += values[i] / divisor; /* the costly line */
  return sum;
}

CALLED int branches(int depth) {
  if (depth == 0) return 1;
  return sink = branches(depth - 1) + branches(depth - 1);
}

CALLED int pong(int left);
CALLED int ping(int left) { return left ? pong(left - 1) : 0; }
CALLED int pong(int left) { return left ? ping(left - 1) : 1; }

CALLED int twice(int value) { return 2 * value; }
CALLED int apply(int (*function)(int), int value) { return function(value) + 1; }

CALLED int choose(int which, int value) {
  switch (which) {
    case 0:
      return value + 7;
    case 1:
      return value ^ 0x33;
    case 2:
      return value << 3;
    case 3:
      return value - 11;
    case 4:
      return value * value;
    case 5:
      return value >> 1;
    default:
      return 0;
  }
}

CALLED void escape(void) { __builtin_longjmp(resume, 1); }

CALLED void descend(void) {
  escape();
  sink = 1;
}

CALLED void guarded(void) {
  if (!__builtin_setjmp(resume)) descend();
  sink = twice(sink);
}

/* The linker drops this, and its debug information then claims address 0. */
CALLED int unused(int value) { return weigh(value, sink) * weigh(sink, value); }

int main(void) {
  sink = total(24, 2);
  sink = quotients(24, 5);
  sink = branches(3);
  sink = ping(5);
  sink = apply(twice, 4);
  for (int which = 0; which < 6; which++) sink = choose(which, 9);
  guarded();
  return 0;
}
