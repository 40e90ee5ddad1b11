// Backs a file up, and replaces it with an upper-case version. Status 3 reports an error cleanly.
// With CARELESS it has four bugs. Each line that is marked makes the call at fault.
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kCapacity = 256 };
static const char kOriginal[] = "buy milk\ncall the plumber\n";
static const char kEdited[] = "BUY MILK\nCALL THE PLUMBER\n";

#ifdef CARELESS
static const int kIsCareless = 1;
#else
static const int kIsCareless = 0;
#endif

static void on_resize(int number) { (void)number; }

static void fail(const char* what) {
  perror(what);
  exit(3);
}

static int open_file(const char* path, int flags) {
  const int file = open(path, flags, 0644);
  if (file < 0) fail(path);
  return file;
}

static int write_file(const char* path, const char* data, size_t size) {
  const int file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  while (size > 0) {
    const ssize_t count = write(file, data, size);  // ENOSPC
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) break;
    data += count;
    size -= count;
  }
  return close(file) == 0 && size == 0 ? 0 : -1;
}

static size_t load(const char* path, char* text) {
  const int file = open_file(path, O_RDONLY);
  size_t size = 0;
  for (;;) {
    const ssize_t count = read(file, text + size, kCapacity - size);  // EINTR
    if (count < 0 && errno != EINTR) fail(path);
    if (count < 0 && !kIsCareless) continue;
    if (count <= 0) break;
    size += count;
  }
  close(file);
  return size;
}

static void back_up(const char* path, const char* text, size_t size) {
  if (kIsCareless) {
    const int file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    if (write(file, text, size) < 0) fail(path);  // short-io
    if (close(file) != 0) fail(path);
  } else if (write_file(path, text, size) != 0) {
    fail(path);
  }
}

static void replace_with_upper_case(const char* path, const char* text, size_t size) {
  char* upper = malloc(size + 1);  // alloc
  if (!kIsCareless && upper == NULL) fail("malloc");
  for (size_t at = 0; at < size; ++at) upper[at] = (char)toupper((unsigned char)text[at]);
  if (write_file("notes.tmp", upper, size) != 0 && !kIsCareless) fail("notes.tmp");
  if (rename("notes.tmp", path) != 0) fail(path);
  free(upper);
}

static void check(const char* path, const char* expected) {
  char actual[kCapacity];
  FILE* file = fopen(path, "r");
  if (file == NULL) fail(path);
  const size_t size = fread(actual, 1, sizeof actual, file);
  if (ferror(file)) fail(path);
  if (size != strlen(expected) || memcmp(actual, expected, size) != 0) abort();
  fclose(file);
}

int main(void) {
  sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_resize}, NULL);
  if (write_file("notes.txt", kOriginal, strlen(kOriginal)) != 0) fail("notes.txt");
  char text[kCapacity];
  const size_t size = load("notes.txt", text);
  back_up("notes.bak", text, size);
  replace_with_upper_case("notes.txt", text, size);
  check("notes.bak", kOriginal);
  check("notes.txt", kEdited);
  return 0;
}
