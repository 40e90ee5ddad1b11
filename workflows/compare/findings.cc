#include "workflows/compare/findings.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"

namespace drec::comparing {

Findings::Findings(const Job& job, Shard shard)
    : job_(job),
      plan_(job.plan()),
      shard_(shard),
      points_(plan_.points_of(shard)),
      steps_(plan_.steps_in(points_)),
      rulings_(steps_.size()),
      counts_{steps_.size()} {}

void Findings::take(Entry entry) {
  std::visit(
      Overloaded{
          [&](Tried& tried) {
            Ruling& ruling = rulings_.at(tried.step - steps_.first);
            --counts_.at(static_cast<std::size_t>(ruling));
            ruling = std::max(ruling, tried.ruling);
            ++counts_.at(static_cast<std::size_t>(ruling));
            if (!tried.file.empty())
              files_[plan_.index_of_step(tried.step)] = std::move(tried.file);
          },
          [&](const Probed& probed) { probes_[probed.index] = probed.differs; },
          [&](Searched& searched) {
            const Stretch cell = plan_.points_of_cell(searched.cell);
            probes_.erase(probes_.lower_bound(cell.first), probes_.lower_bound(cell.end));
            boxes_by_cell_[searched.cell] = std::move(searched.boxes);
          },
          [&](Recorded& recorded) { examples_[recorded.index] = std::move(recorded.example); }},
      entry);
}

Result<> Findings::take_all(LedgerReader& ledger, const std::filesystem::path& folder) {
  DREC_TRY(ledger.read([&](const std::string& bytes) -> Result<> {
    Entry entry = DREC_TRY(decode_entry(bytes));
    if (auto* recorded = std::get_if<Recorded>(&entry)) place_logs(recorded->example, folder);
    take(std::move(entry));
    return {};
  }));
  return {};
}

void Findings::forget_examples_with_lost_logs() {
  const auto is_lost = [](const CompareExample::Run& run) {
    std::error_code ignored;
    return !run.log.empty() && !std::filesystem::exists(run.log, ignored);
  };
  std::erase_if(examples_, [&](const auto& kept) {
    return is_lost(kept.second.old_run) || is_lost(kept.second.new_run);
  });
}

CampaignProgress Findings::progress() const {
  return {steps_.size() - count(Ruling::kUntried), steps_.size(),
          count(Ruling::kDifferent) + count(Ruling::kConfirmed)};
}

KnownPoints Findings::samples_in(std::uint64_t cell) const {
  KnownPoints samples;
  const Stretch steps = plan_.steps_in(plan_.points_of_cell(cell));
  for (std::uint64_t step = steps.first; step < steps.end; ++step) {
    samples[plan_.index_of_step(step)] = is_different(ruling_of(step));
  }
  return samples;
}

std::optional<bool> Findings::earlier_probe(std::uint64_t index) const {
  const auto probe = probes_.find(index);
  return probe == probes_.end() ? std::nullopt : std::optional{probe->second};
}

// Each file is a box of its own, since files that sort together have nothing else in common.
std::vector<Box> Findings::boxes_in(Stretch points) const {
  const Grid& grid = plan_.grid();
  std::vector<Box> boxes;
  if (plan_.has_cells()) {
    for (const auto& [cell, own] : boxes_by_cell_) {
      if (!points.contains(plan_.points_of_cell(cell).first)) continue;
      boxes.insert(boxes.end(), own.begin(), own.end());
    }
    return join(std::move(boxes));
  }
  const Stretch steps = plan_.steps_in(points);
  for (std::uint64_t step = steps.first; step < steps.end; ++step) {
    if (!is_different(ruling_of(step))) continue;
    const Box box = box_at(grid.point_at(plan_.index_of_step(step)));
    const bool continues_row = !job_.has_files() && box.back().low > 0 && step > steps.first &&
                               is_different(ruling_of(step - 1));
    if (continues_row) {
      ++boxes.back().back().high;
    } else if (boxes.empty() || boxes.back() != box) {
      boxes.push_back(box);
    }
  }
  return job_.has_files() ? boxes : join(std::move(boxes));
}

// A row that the shard has only a part of may join its neighbour here, and not once it is whole. So
// such parts are taken by themselves.
std::vector<std::uint64_t> Findings::wanted_examples() const {
  std::vector<std::uint64_t> wanted;
  for (const Stretch piece : plan_.grid().cut_into_boxes(points_)) {
    std::vector<Box> boxes = boxes_in(piece);
    boxes.resize(std::min(boxes.size(), job_.examples));
    for (const Box& box : boxes) wanted.push_back(plan_.grid().index_of(lowest_corner(box)));
  }
  return wanted;
}

CompareInput Findings::input_at(std::uint64_t index) const {
  if (job_.has_files()) return {{}, files_.at(index)};
  return {job_.values_at(plan_.grid().point_at(index)), {}};
}

InputTally Findings::tally(Ruling ruling) const {
  if (count(ruling) == 0) return {};
  const std::uint64_t step =
      steps_.first + (std::ranges::find(rulings_, ruling) - rulings_.begin());
  return {count(ruling), input_at(plan_.index_of_step(step))};
}

std::uint64_t Findings::count_outside_boxes() const {
  std::uint64_t outside = progress().found;
  for (const auto& [cell, boxes] : boxes_by_cell_) {
    const Stretch steps = plan_.steps_in(plan_.points_of_cell(cell));
    for (std::uint64_t step = steps.first; step < steps.end; ++step) {
      const Point point = plan_.grid().point_at(plan_.index_of_step(step));
      const auto covers = [&](const Box& box) { return contains(box, point); };
      if (is_different(ruling_of(step)) && std::ranges::any_of(boxes, covers)) --outside;
    }
  }
  return outside;
}

Comparison Findings::conclude(bool is_interrupted) const {
  Comparison result;
  result.variables = job_.variables;
  result.shard = shard_;
  result.sampled = plan_.is_sampled();
  result.interrupted = is_interrupted;
  result.total = job_.total;
  result.tried = progress().done;
  result.found = result.different = progress().found;
  result.unstable = tally(Ruling::kUnstable);
  result.timed_out = tally(Ruling::kTimedOut);
  result.forgiven = tally(Ruling::kForgiven);
  result.skipped_files = job_.skipped_files;

  const std::uint64_t undecided = result.unstable.count + result.timed_out.count;
  result.exact = result.tried == result.total && undecided == 0;
  if (result.sampled && result.tried == plan_.steps()) {
    result.different = share_of(result.total, result.found, result.tried);
    result.confidence_interval =
        confidence_interval({result.found, result.found + undecided}, result.tried, result.total);
  }
  if (plan_.has_cells()) result.outside_ranges = count_outside_boxes();

  for (std::size_t nth = 0; const Box& box : boxes_in(points_)) {
    const std::uint64_t corner = plan_.grid().index_of(lowest_corner(box));
    if (job_.has_files()) {
      result.files.emplace_back(files_.at(corner));
    } else {
      result.ranges.push_back(job_.values_in(box));
    }
    if (nth < job_.examples && has_example(corner)) {
      result.examples.emplace_back(examples_.at(corner)).index = nth;
    }
    ++nth;
  }
  // The search for borders has found what the samples missed.
  if (result.confidence_interval && result.found == 0 && !result.ranges.empty()) {
    result.different = result.confidence_interval->low = 1;
  }
  return result;
}

void place_logs(CompareExample& example, const std::filesystem::path& folder) {
  for (std::filesystem::path* log : {&example.old_run.log, &example.new_run.log}) {
    if (!log->empty()) *log = folder / *log;
  }
}

}  // namespace drec::comparing
