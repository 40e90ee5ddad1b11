// Parses each argument in a thread of its own, by a library that throws.
#include <atomic>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <vector>

int parse(const char* text);

int main(int count, char** words) {
  std::atomic<int> sum{0};
  std::atomic<int> refused{0};
  std::vector<std::thread> threads;
  for (int at = 1; at < count; ++at) {
    threads.emplace_back([&, at] {
      try {
        sum += parse(words[at]);
      } catch (const std::invalid_argument&) {
        ++refused;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("sum %d, %d refused\n", sum.load(), refused.load());
}
