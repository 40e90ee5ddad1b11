// what: two opposite bank transfers lock the same two accounts in opposite orders
// cause: schedule
// fails-by: hang
// build: c++ -O2 -g -pthread
#include <functional>
#include <iostream>
#include <mutex>
#include <thread>

struct Account {
  std::mutex lock;
  long balance = 100;
};

static void transfer(Account& from, Account& to, long amount) {
  std::lock_guard<std::mutex> hold_from(from.lock);
  if (from.balance < amount) return;
  std::lock_guard<std::mutex> hold_to(to.lock);  // BUG: lock order follows argument order
  from.balance -= amount;
  to.balance += amount;
}

int main() {
  Account checking;
  Account savings;

  std::thread deposit(transfer, std::ref(checking), std::ref(savings), 30);
  std::thread withdrawal(transfer, std::ref(savings), std::ref(checking), 10);
  deposit.join();
  withdrawal.join();

  if (checking.balance != 80 || savings.balance != 120) {
    std::cerr << "wrong balances: " << checking.balance << ", " << savings.balance << "\n";
    return 1;
  }
  return 0;
}
