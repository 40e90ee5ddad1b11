#include "workflows/compare/entries.h"

#include <cereal/types/array.hpp>
#include <cereal/types/variant.hpp>

#include "workflows/campaign/encoding.h"

namespace drec {
namespace {

// For both directions.
template <typename Archive>
void serialize_path(Archive& archive, std::filesystem::path& path) {
  std::string text = path;
  archive(text);
  if constexpr (Archive::is_loading::value) path = text;
}

}  // namespace

template <typename Archive, typename Number>
void serialize(Archive& archive, Interval<Number>& interval) {
  archive(interval.low, interval.high);
}

template <typename Archive>
void serialize(Archive& archive, CompareVariable& variable) {
  archive(variable.name, variable.values);
}

template <typename Archive>
void serialize(Archive& archive, DifferingInput& input) {
  archive(input.kind, input.a, input.b, input.event_a, input.event_b);
}

template <typename Archive>
void serialize(Archive& archive, DifferenceSide& side) {
  archive(side.event, side.pid, side.tid, side.text, side.stack);
}

template <typename Archive>
void serialize(Archive& archive, Difference& difference) {
  archive(difference.kind, difference.a, difference.b, difference.branch, difference.inputs);
}

template <typename Archive>
void serialize(Archive& archive, CompareExample::Run& run) {
  archive(run.ending, run.excerpt);
  serialize_path(archive, run.log);
}

template <typename Archive>
void serialize(Archive& archive, CompareExample& example) {
  archive(example.input.values, example.differs_in, example.old_run, example.new_run,
          example.first_difference, example.problem);
  serialize_path(archive, example.input.file);
}

namespace comparing {

template <typename Archive>
void serialize(Archive& archive, Job& job) {
  archive(job.commands, job.variables, job.total, job.steps, job.seed, job.examples,
          job.skipped_files, job.timeout, job.ignores_stderr, job.is_strict, job.cpu,
          job.fingerprint);
}

template <typename Archive>
void serialize(Archive& archive, Tried& tried) {
  archive(tried.step, tried.ruling, tried.file);
}

template <typename Archive>
void serialize(Archive& archive, Probed& probed) {
  archive(probed.index, probed.differs);
}

template <typename Archive>
void serialize(Archive& archive, Searched& searched) {
  archive(searched.cell, searched.boxes);
}

template <typename Archive>
void serialize(Archive& archive, Recorded& recorded) {
  archive(recorded.index, recorded.example);
}

std::string encode_entry(const Entry& entry) { return encode(entry); }

Result<Entry> decode_entry(const std::string& bytes) { return decode<Entry>(bytes); }

std::string encode_job(const Job& job) { return encode(job); }

Result<Job> decode_job(const std::string& bytes) { return decode<Job>(bytes); }

}  // namespace comparing
}  // namespace drec
