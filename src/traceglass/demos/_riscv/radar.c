/* Four cores filter the echoes of a radar, and meet at a barrier after each sweep.

   radar.elf is built in this folder with:
   riscv64-linux-gnu-gcc -march=rv32im -mabi=ilp32 -O2 -g -fdebug-prefix-map=$PWD=/src -fno-pie
     -static -nostdlib -Wl,-Ttext=0x1c008000,-N,--build-id=none,--no-warn-rwx-segments
     radar.c -o radar.elf */

#define CALLED __attribute__((noipa))
enum { SAMPLES = 96, TAPS = 8 };

static const short taps[TAPS] = {-3, 11, 37, 83, 83, 37, 11, -3};
static int echo[SAMPLES + TAPS], filtered[SAMPLES];
static unsigned noise = 1;
volatile int threshold;

static inline int next_noise(void) {
  noise = noise * 1664525u + 1013904223u;
  return (int)(noise >> 20) - 2048;
}

static inline int saturate(int value) {
  return value > 2047 ? 2047 : value < -2048 ? -2048 : value;
}

static inline int convolve(const int* window) {
  int sum = 0;
  for (int tap = 0; tap < TAPS; tap++) sum += window[tap] * taps[tap];
  return saturate(sum >> 8);
}

CALLED void receive(void) {
  for (int i = 0; i < SAMPLES + TAPS; i++) echo[i] = next_noise();
}

CALLED void filter(void) {
  for (int i = 0; i < SAMPLES; i++) filtered[i] = convolve(&echo[i]);
}

CALLED void normalise(int gain) {
  for (int i = 0; i < SAMPLES; i++) filtered[i] = filtered[i] * 256 / gain;
}

CALLED int partition(int* values, int count) {
  int pivot = values[count - 1], smaller = 0;
  for (int i = 0; i < count; i++) {
    int value = values[i];
    if (value > pivot) continue;
    values[i] = values[smaller];
    values[smaller++] = value;
  }
  return smaller - 1;
}

CALLED void sort(int* values, int count) {
  if (count < 2) return;
  int middle = partition(values, count);
  sort(values, middle);
  sort(values + middle + 1, count - middle - 1);
  threshold = values[count / 2];
}

CALLED void beam(int gain) {
  receive();
  filter();
  normalise(gain);
  sort(filtered, SAMPLES / 2);
}

CALLED void barrier(void) { __asm__ volatile("wfi"); }

CALLED void sweep(int core) {
  /* Nine beams for four cores: the first takes what is left over. */
  for (int i = core; i < 9; i += 4) beam(200 + i);
  barrier();
}

/* The simulator sets the stack pointer, and passes the number of the core. */
void _start(int core) {
  __asm__ volatile(".option push; .option norelax; la gp, __global_pointer$; .option pop" ::
                       : "memory");
  noise += core;
  for (;;) sweep(core);
}
