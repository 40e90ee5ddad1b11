// what: a bounded queue built on a mutex and condition variables, with timed waits that may expire.
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

int main() {
  std::mutex mutex;
  std::condition_variable has_room, has_item;
  std::deque<int> queue;
  std::vector<std::jthread> producers;
  producers.reserve(4);
  for (int name = 0; name < 4; name++)
    producers.emplace_back([&, name] {
      for (int i = 0; i < 50; i++) {
        if (i % 10 == 0) std::this_thread::sleep_for(1ms);
        std::unique_lock lock(mutex);
        has_room.wait(lock, [&] { return queue.size() < 3; });
        queue.push_back(name);
        has_item.notify_one();
      }
    });
  int timeouts = 0;
  for (int i = 0; i < 200; i++) {
    std::unique_lock lock(mutex);
    while (!has_item.wait_for(lock, 200us, [&] { return !queue.empty(); })) timeouts++;
    std::printf("%d", queue.front());
    queue.pop_front();
    has_room.notify_all();
  }
  producers.clear();
  assert(queue.empty());
  std::printf("\n%d timeouts\n", timeouts);
}
