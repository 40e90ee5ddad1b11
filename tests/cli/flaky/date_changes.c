// what: a report's name and its heading each ask for today's date
// cause: clock
// fails-by: exit
// build: cc -O2 -g -pthread
#include <time.h>

static int today(void) {
  const time_t now = time(NULL);
  struct tm date;
  return localtime_r(&now, &date)->tm_yday;
}

int main(void) {
  const int in_name = today();
  return today() == in_name ? 0 : 1;  // BUG: midnight may have passed
}
