// Carries out a WriteQueue's tasks.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "logformat/item_dictionary.h"
#include "logformat/process_count.h"
#include "logformat/write_queue.h"

namespace drec::logformat {

class WriteWorker {
 public:
  WriteWorker(WriteQueue& queue, Descriptor file, std::optional<std::uint64_t> max_size,
              std::filesystem::path cache_folder);

  // Until the queue is closed, or something fails. Returns the size of a closed log.
  Result<std::uint64_t> run(const LogHeader& header);

 private:
  Result<std::optional<Ending>> write_until_closed(const LogHeader& header);
  Result<> perform(const task::WriteWarning& warning);
  Result<> perform(const task::WriteBatch& batch);
  Result<> perform(const task::ContinueFile& next);
  Result<> write_what_fits(std::span<const QueuedItem> items, Effort effort);
  Result<> write_by_stream(std::span<const QueuedItem> items, Effort effort);
  Result<std::uint64_t> close(Ending ending);

  WriteQueue& queue_;
  Effort least_effort_;
  ProcessCount processes_;
  ChunkWriter chunks_;
  MessageEncoder encoder_;
  Compressor compressor_;
  ItemDictionary dictionary_{compressor_};
  PieceCache cache_;
  FileEmbedder embedder_{chunks_, encoder_, compressor_, cache_};
};

}  // namespace drec::logformat
