#include "tests/fuzz/log_mutator.h"

#include <algorithm>
#include <utility>

#include "base/dice.h"
#include "logformat/message_decoder.h"
#include "tests/logformat/opened_log.h"

namespace drec::fuzz {
namespace {

using logformat::ChunkHead;
using logformat::ChunkKind;
using logformat::Codec;
using test::chunk_of_items;
using test::message_of;
using test::open_up;
using test::OpenedChunk;
using test::OpenedLog;

constexpr std::size_t kMostGrowth = 64;
constexpr std::size_t kWorthLoadingAhead = 256 << 10;
// Past the segment table, the root, the list's pointer and the list's tag.
constexpr std::size_t kFirstItem = 32;

template <std::size_t... kKinds>
Item blank_item(std::size_t kind, std::index_sequence<kKinds...> /*all*/) {
  Item item;
  ((kind == kKinds ? void(item.emplace<kKinds>()) : void()), ...);
  return item;
}

class LogMutator {
 public:
  LogMutator(OpenedLog log, std::uint64_t seed, MutateBytes mutate_bytes)
      : log_(std::move(log)), dice_(seed), mutate_bytes_(mutate_bytes) {}

  Bytes mutate() {
    if (log_.empty()) log_.push_back({{.kind = ChunkKind::kHeader}, message_of(LogHeader{})});
    const std::uint64_t percent = dice_.below(100);
    if (percent < 5) return damaged(seal(log_));
    if (percent < 10) return sealed_with_a_lie();
    if (percent < 20) {
      rearrange(log_);
    } else if (percent < 28) {
      change_head(any_of(log_).head);
    } else if (percent < 29) {
      add_dictionary();
    } else if (percent < 45) {
      change_payload(any_of(log_));
    } else if (OpenedChunk* chunk = any_chunk_of_items()) {
      change_items(*chunk);
    }
    if (dice_.chance(0.9)) mend_contents();
    return seal(log_);
  }

 private:
  template <typename T>
  T& any_of(std::vector<T>& all) {
    return all[dice_.below(all.size())];
  }

  template <typename T>
  void insert(std::vector<T>& all, T one) {
    all.insert(all.begin() + dice_.below(all.size() + 1), std::move(one));
  }

  // Drops, moves or repeats one.
  template <typename T>
  void rearrange(std::vector<T>& all) {
    const auto chosen = all.begin() + dice_.below(all.size());
    T copy = *chosen;
    if (dice_.chance(0.7)) all.erase(chosen);
    if (dice_.chance(0.6)) insert(all, std::move(copy));
  }

  void change_in_place(MutableByteView bytes) {
    if (!bytes.empty()) mutate_bytes_(bytes.data(), bytes.size(), bytes.size());
  }

  void change_or_resize(Bytes& bytes) {
    const std::size_t size = bytes.size();
    bytes.resize(size + kMostGrowth);
    bytes.resize(mutate_bytes_(bytes.data(), size, bytes.size()));
  }

  Bytes damaged(Bytes file) {
    if (dice_.chance(0.3)) file.resize(dice_.below(file.size() + kMostGrowth));
    if (dice_.chance(0.8)) change_in_place(file);
    return file;
  }

  Bytes sealed_with_a_lie() {
    std::uint64_t before = dice_.below(log_.size() + 2);  // The index and the trailer too.
    return seal(log_, [&](ChunkHead& head, MutableByteView stored) {
      if (before-- != 0) return;
      const MutableByteView fields =
          mutable_bytes_of(head).first(offsetof(ChunkHead, payload_check));
      change_in_place(dice_.chance(0.5) ? fields : stored);
    });
  }

  void change_head(ChunkHead& head) {
    if (dice_.chance(0.3)) {
      head.subject = static_cast<std::uint32_t>(dice_.below(4));
    } else if (dice_.chance(0.3)) {
      head.codec = dice_.one_of({Codec::kNone, Codec::kZstd, Codec::kZstdWithDictionary});
    } else {
      change_in_place(mutable_bytes_of(head).first(offsetof(ChunkHead, stored_size)));
    }
  }

  void add_dictionary() {
    OpenedChunk* chunk = any_chunk_of_items();
    if (chunk == nullptr) return;
    chunk->head.codec = Codec::kZstdWithDictionary;
    OpenedChunk dictionary{{.kind = ChunkKind::kDictionary, .codec = Codec::kZstd}, chunk->plain};
    log_.insert(log_.begin() + (chunk - log_.data()), std::move(dictionary));
  }

  void change_payload(OpenedChunk& chunk) {
    if (dice_.chance(0.01) && chunk.head.kind == ChunkKind::kItems) {
      chunk.head.codec = Codec::kZstd;
      chunk.plain.resize(kWorthLoadingAhead);
    } else if (dice_.chance(0.8)) {
      change_in_place(chunk.plain);
    } else {
      change_or_resize(chunk.plain);
    }
    if (dice_.chance(0.9)) count_its_events(chunk);
  }

  OpenedChunk* any_chunk_of_items() {
    std::vector<OpenedChunk*> chunks;
    for (OpenedChunk& chunk : log_) {
      if (chunk.head.kind == ChunkKind::kItems) chunks.push_back(&chunk);
    }
    return chunks.empty() ? nullptr : any_of(chunks);
  }

  void change_items(OpenedChunk& chunk) {
    Result<std::vector<Item>> decoded = logformat::decode_items(chunk.plain);
    std::vector<Item> items = decoded ? *std::move(decoded) : std::vector<Item>{};
    if (items.empty() || dice_.chance(0.1)) {
      constexpr std::size_t kKinds = std::variant_size_v<Item>;
      insert(items, blank_item(dice_.below(kKinds), std::make_index_sequence<kKinds>{}));
    } else if (dice_.chance(0.25)) {
      rearrange(items);
    } else if (Item& item = any_of(items); !change_records(item)) {
      // In a message of its own, where a change is sure to hit it.
      chunk.plain = chunk_of_items({}, {item}).plain;
      change_in_place(MutableByteView{chunk.plain}.subspan(kFirstItem));
      Result<std::vector<Item>> changed = logformat::decode_items(chunk.plain);
      if (!changed) return;
      item = std::move(changed->front());
    }
    chunk.plain = chunk_of_items({}, items).plain;
    count_its_events(chunk);
  }

  bool change_records(Item& item) {
    auto* calls = std::get_if<item::Calls>(&item);
    if (calls == nullptr || dice_.chance(0.5)) return false;
    change_or_resize(calls->records);
    return true;
  }

  static void count_its_events(OpenedChunk& chunk) {
    if (chunk.head.kind != ChunkKind::kItems) return;
    const Result<std::vector<Item>> items = logformat::decode_items(chunk.plain);
    if (!items) return;
    chunk.head.number = 0;
    for (const Item& item : *items) chunk.head.number += count_events(item);
  }

  void mend_contents() {
    for (OpenedChunk& chunk : log_) {
      if (chunk.head.kind != ChunkKind::kContent) continue;
      Result<logformat::Content> content = logformat::decode_content(chunk.plain);
      if (!content) continue;
      content->hash = {};
      for (const auto& [head, plain] : log_) {
        if (head.kind != ChunkKind::kPiece || head.subject != raw(content->stored_as)) continue;
        content->hash = content->hash + logformat::hash_pages(head.number, plain);
      }
      chunk.plain = message_of(*content);
    }
  }

  OpenedLog log_;
  Dice dice_;
  MutateBytes mutate_bytes_;
};

}  // namespace

Bytes mutate_log(ByteView file, std::uint64_t seed, MutateBytes mutate_bytes) {
  return LogMutator{open_up(file), seed, mutate_bytes}.mutate();
}

Bytes cross_logs(ByteView file, ByteView other, std::uint64_t seed) {
  OpenedLog log = open_up(file);
  const OpenedLog donor = open_up(other);
  // Between the header and the ending.
  if (Dice dice{seed}; log.size() > 2 && donor.size() > 2) {
    const auto place = log.begin() + 1 + dice.below(log.size() - 1);
    log.insert(place, donor[1 + dice.below(donor.size() - 2)]);
  }
  return seal(log);
}

}  // namespace drec::fuzz
