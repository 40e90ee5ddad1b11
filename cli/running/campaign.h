// What the commands that run a guest many times have in common.
#pragma once

#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "cli/command.h"
#include "cli/printing/progress.h"
#include "drec/campaign.h"

namespace drec::cli {

// `own`, and then -o, -j, --timeout, --cpu and --shard. `timeout_help` names the command's default.
std::vector<Option> with_campaign_options(std::vector<Option> own, CampaignOptions& options,
                                          std::string timeout_help);

// While it lives, the campaign shows its progress and warnings, and SIGINT, SIGTERM and SIGHUP stop
// it in good order. There is one at a time.
class Attendance {
 public:
  struct Words {
    std::string activity;  // "hunting"
    std::string done;      // "runs"
    std::string found;     // "failed"
  };

  Attendance(CampaignOptions& options, Words words, Console& console);
  Attendance(const Attendance&) = delete;
  Attendance& operator=(const Attendance&) = delete;
  ~Attendance();

 private:
  Progress progress_;
  std::stop_source stop_;
  std::jthread listener_;
};

}  // namespace drec::cli
