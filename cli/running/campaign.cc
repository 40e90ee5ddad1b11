#include "cli/running/campaign.h"

#include <fmt/core.h>
#include <semaphore.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "cli/usage/values.h"

namespace drec::cli {
namespace {

constexpr std::array kStoppingSignals{SIGINT, SIGTERM, SIGHUP};

sem_t interruptions;  // A handler may post to it.

void note_interruption(int /*signal*/) {
  const int saved = errno;
  sem_post(&interruptions);
  errno = saved;
}

// One that is ignored, as under nohup, stays so.
void handle_stopping_signals(void (*handler)(int)) {
  for (const int number : kStoppingSignals) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

// timeout(1) signals twice at once, so only a later signal ends drec on the spot.
void listen(const std::stop_token& is_over, const std::stop_source& campaign) {
  constexpr std::time_t kSecondsOfGrace = 1;
  while (sem_wait(&interruptions) != 0) {
  }
  if (is_over.stop_requested()) return;
  campaign.request_stop();
  std::timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += kSecondsOfGrace;
  while (!is_over.stop_requested() &&
         (sem_timedwait(&interruptions, &until) == 0 || errno == EINTR)) {
  }
  handle_stopping_signals(SIG_DFL);
}

}  // namespace

std::vector<Option> with_campaign_options(std::vector<Option> own, CampaignOptions& options,
                                          std::string timeout_help) {
  own.insert(
      own.end(),
      {{"--timeout", "T", std::move(timeout_help), store(options.timeout, parse_duration)},
       cpu_option(options.cpu),
       {"-j", "N", "Make N runs at a time (one for each core)", store(options.jobs, parse_jobs)},
       {"-o", "DIR", "Keep logs and results here, not in a new ./drec-COMMAND.N",
        store(options.folder, parse_path)},
       {"--shard", "K/N", "Do the K-th of N parts of the work; see drec merge",
        store(options.shard, parse_shard)}});
  return own;
}

Attendance::Attendance(CampaignOptions& options, Words words, Console& console)
    : progress_(words.activity, console) {
  sem_init(&interruptions, 0, 0);
  listener_ = std::jthread{listen, stop_};
  handle_stopping_signals(note_interruption);

  options.stop = stop_.get_token();
  options.may_handle_sigsegv = true;
  options.on_warning = [this, &console](const std::string& warning) {
    const auto lock = progress_.borrow_console();
    console.warning(warning);
  };
  options.on_progress = [this, words = std::move(words)](const CampaignProgress& now) {
    progress_.describe(fmt::format("{}{} {}, {} {}", now.done,
                                   now.total > 0 ? fmt::format(" of {}", now.total) : "",
                                   words.done, now.found, words.found));
  };
}

Attendance::~Attendance() {
  listener_.request_stop();
  sem_post(&interruptions);
}

}  // namespace drec::cli
