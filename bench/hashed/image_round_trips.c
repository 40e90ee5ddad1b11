// Encodes a picture as PNG and as JPEG with the stb libraries, and decodes both. Mostly loops.
#include <stdio.h>
#include <string.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { kSide = 768, kChannels = 3, kRounds = 4 };

static unsigned char picture[kSide * kSide * kChannels];
static unsigned char file[2 * sizeof picture];
static int file_size;

static void append(void* unused, void* bytes, int size) {
  (void)unused;
  memcpy(file + file_size, bytes, size);
  file_size += size;
}

static unsigned long decode_and_sum(void) {
  int width, height, channels;
  unsigned char* pixels = stbi_load_from_memory(file, file_size, &width, &height, &channels, 0);
  unsigned long sum = file_size;
  for (int at = 0; at < width * height * channels; at += 101) sum += pixels[at];
  stbi_image_free(pixels);
  file_size = 0;
  return sum;
}

int main(void) {
  unsigned noise = 1;
  for (unsigned at = 0; at < sizeof picture; at++) {
    const unsigned x = at / kChannels % kSide, y = at / kChannels / kSide;
    noise = noise * 1103515245 + 12345;
    picture[at] = (x * x + y * y) / (256 << at % kChannels) + (noise >> 30);
  }
  unsigned long total = 0;
  for (int round = 0; round < kRounds; round++) {
    stbi_write_png_to_func(append, NULL, kSide, kSide, kChannels, picture, 0);
    total += decode_and_sum();
    stbi_write_jpg_to_func(append, NULL, kSide, kSide, kChannels, picture, 92);
    total += decode_and_sum();
  }
  printf("%lu\n", total);
}
