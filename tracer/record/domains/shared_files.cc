#include "tracer/record/domains/shared_files.h"
#include "base/error.h"

#include <sys/mman.h>

#include <algorithm>

namespace drec {
namespace {

void wait_for_everything(StoppedGuest& guest) {
  for (const item::After mark : marks_of_everything(guest.recorder)) guest.space.wait_for(mark);
}

bool claim(StoppedGuest& guest, const MappedFile& file) {
  Domain& domain = *guest.space.domain;
  if (domain.files.contains(file.id)) return true;
  if (find_other_user(guest.recorder, domain, file.id) != nullptr) {
    domain.wanted_files.insert(file.id);
    return false;
  }
  domain.files.insert(file.id);
  if (file.users_ever > 1) wait_for_everything(guest);
  return true;
}

bool awaits_embedding(const MappedFile& file) { return !file.live && !file.copied; }

Result<> make_live(StoppedGuest& guest, MappedFile& file) {
  Recorder& recorder = guest.recorder;
  const std::shared_ptr<MappedFile> held = file.shared_from_this();
  if (awaits_embedding(file)) {
    DREC_TRY(recorder.run_aside(
        *guest.space.domain, guest.stopped, true,
        [&log = recorder.log, content = file.content] { log.wait_until_embedded(content); }));
  }
  recorder.files.make_live(file);
  return {};
}

// The stream must have waited for all others.
void close(StoppedGuest& guest, FileId id) {
  Recorder& recorder = guest.recorder;
  const MappedFile& file = recorder.files.at(id);
  // Writes to it go unnoticed from now on.
  if (awaits_embedding(file)) recorder.log.wait_until_embedded(file.content);
  for (AddressSpace* space : recorder.spaces.all()) space->open_files.erase(id);
  for (Domain* domain : recorder.domains) domain->files.erase(id);
  recorder.files.forget(id);
  guest.space.log(item::CloseFile{id});
}

}  // namespace

Result<bool> claim_for_writing(StoppedGuest& guest, MappedFile& file) {
  guest.space.open(file);
  DREC_TRY(make_live(guest, file));
  return claim(guest, file);
}

Result<> claim_mapped_files(StoppedGuest& guest, Range range) {
  for (const FileMapping& mapping : guest.space.mappings.within(range)) {
    MappedFile& file = guest.recorder.files.at(mapping.file);
    if (mapping.shared && (mapping.protection & PROT_WRITE) != 0) DREC_TRY(make_live(guest, file));
    if (file.live) claim(guest, file);
    if (mapping.shared) guest.recorder.outsiders.note_mapping(guest.task.tid, mapping, file);
  }
  return {};
}

Domain* find_other_user(Recorder& recorder, const Domain& domain, FileId file) {
  const auto maps_it = [&](const AddressSpace* space) { return space->maps(file); };
  for (Domain* other : recorder.domains) {
    if (other == &domain) continue;
    if (other->files.contains(file) || std::ranges::any_of(other->spaces, maps_it)) return other;
  }
  return nullptr;
}

MappedFile* find_file_in_use(StoppedGuest& guest, FileIdentity identity) {
  MappedFile* file = guest.recorder.files.find(identity);
  if (file == nullptr || file->users > 0) return file;
  wait_for_everything(guest);
  close(guest, file->id);
  return nullptr;
}

void close_unused_files(StoppedGuest& guest) {
  MappedFiles& files = guest.recorder.files;
  if (!files.is_crowded()) return;
  std::set<FileId> mapped;
  for (const AddressSpace* space : guest.recorder.spaces.all()) {
    for (const FileMapping& mapping : space->mappings.all()) mapped.insert(mapping.file);
  }
  const std::vector<FileId> unused = files.find_stale(mapped);
  if (!unused.empty()) wait_for_everything(guest);
  for (const FileId id : unused) close(guest, id);
}

void watch_everywhere(Recorder& recorder, FileIdentity identity) {
  recorder.watched->watch(identity);
  for (AddressSpace* space : recorder.spaces.all())
    space->runtime.shared().descriptors.watch(identity);
}

std::vector<item::After> marks_of_everything(Recorder& recorder) {
  std::vector<item::After> marks = recorder.ended_streams;
  for (AddressSpace* space : recorder.spaces.all()) marks.push_back(space->stream.mark());
  return marks;
}

}  // namespace drec
