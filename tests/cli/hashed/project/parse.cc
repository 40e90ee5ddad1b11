#include <stdexcept>

int parse(const char* text) {
  int number = 0;
  for (; *text != '\0'; ++text) {
    if (*text < '0' || *text > '9') throw std::invalid_argument{text};
    number = 10 * number + (*text - '0');
  }
  return number;
}
