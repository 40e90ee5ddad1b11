# The messages in a log's chunks. docs/log-format.md says what they mean.
#
# Logs outlive releases: only add fields and union members, and never renumber or retype one.
# Names and paths are Data, because Linux does not promise that they are UTF-8.
@0x8ce09152b98910f3;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("drec::schema");

# The roots: one for each kind of chunk that holds a message.

struct Header {
  command @0 :List(Data);
  directory @1 :Data;
  drecVersion @2 :Data;
  cpu @3 :Data;
  cpuLevel @4 :Data;
  cpuFeatures @5 :List(Data);
}

struct Items {
  items @0 :List(Item);
}

struct Content {
  size @0 :UInt64;
  hashLow @1 :UInt64;
  hashHigh @2 :UInt64;
  storedAs @3 :UInt32;  # The content whose pieces hold the bytes: this one, or an earlier one.
}

struct Ending {
  enum Kind {
    exited @0;
    killed @1;
    timedOut @2;
    aborted @3;
  }
  kind @0 :Kind;
  code @1 :Int32;
  reason @2 :Data;
}

struct Item {
  union {
    calls @0 :Calls;
    instruction @1 :Instruction;
    signal @2 :Signal;
    exit @3 :Exit;
    after @4 :After;
    startProgram @5 :StartProgram;
    leaveByExec @6 :LeaveByExec;
    mapMemory @7 :MapMemory;
    unmapMemory @8 :UnmapMemory;
    protectMemory @9 :ProtectMemory;
    remapMemory @10 :RemapMemory;
    discardMemory @11 :DiscardMemory;
    writeMemory @12 :WriteMemory;
    cpuidSites @13 :CpuidSites;
    setRegisters @14 :SetRegisters;
    setStackLimit @15 :SetStackLimit;
    pinToCore @16 :PinToCore;
    openFile @17 :OpenFile;
    writeFile @18 :WriteFile;
    resizeFile @19 :ResizeFile;
    clearFile @20 :ClearFile;
    closeFile @21 :CloseFile;
    output @22 :Output;
    digest @23 :Digest;
    cpuTime @24 :CpuTime;
    position @25 :Position;
    switchTask @26 :SwitchTask;
    enterCall @27 :EnterCall;
    startTask @28 :StartTask;
    endTask @29 :EndTask;
    fork @30 :Fork;
    executionHash @31 :ExecutionHash;
    failedAllocation @32 :FailedAllocation;
  }
}

# Events.

struct Calls {
  count @0 :UInt32;
  fastPath @1 :Bool;
  chain @2 :UInt64;
  records @3 :Data;
  injected @4 :Bool;
}

struct Instruction {
  enum Kind {
    rdtsc @0;
    rdtscp @1;
    cpuid @2;
    xgetbv @3;
  }
  kind @0 :Kind;
  address @1 :UInt64;
  leaf @2 :UInt32;
  subleaf @3 :UInt32;
  eax @4 :UInt32;
  ebx @5 :UInt32;
  ecx @6 :UInt32;
  edx @7 :UInt32;
  chain @8 :UInt64;
}

struct Signal {
  enum Origin {
    fault @0;
    sent @1;
  }
  origin @0 :Origin;
  number @1 :Int32;
  code @2 :Int32;
  address @3 :UInt64;
  chain @4 :UInt64;
}

struct Exit {
  killed @0 :Bool;
  code @1 :Int32;
  pid @2 :Int32;
}

struct SwitchTask {
  pid @0 :Int32;
  tid @1 :Int32;
}

struct FailedAllocation {
  function @0 :Data;
  size @1 :UInt64;
}

struct EnterCall {
  record @0 :Data;
  chain @1 :UInt64;
}

struct Position {
  struct Witness {
    address @0 :UInt64;
    value @1 :UInt64;
  }
  general @0 :GeneralRegisters;
  extended @1 :ExtendedRegisters;
  low @2 :UInt64;
  high @3 :UInt64;
  nanoseconds @4 :UInt64;
  code @5 :Data;
  witnesses @6 :List(Witness);
  pageSteps @7 :List(UInt64);   # Each changed page's address, less the one before it.
  pageHashes @8 :List(UInt32);  # One for each step.
}

# Order and identity.

struct After {
  stream @0 :UInt32;
  items @1 :UInt64;
}

struct StartProgram {
  pid @0 :Int32;
  tid @1 :Int32;
  path @2 :Data;
  cpuidFaulting @3 :Bool;
  arguments @4 :List(Data);
}

struct StartTask {
  pid @0 :Int32;
  tid @1 :Int32;
  parent @2 :Int32;
  general @3 :GeneralRegisters;
}

struct EndTask {
  tid @0 :Int32;
}

struct Fork {
  copy @0 :UInt32;
}

struct LeaveByExec {
  pid @0 :Int32;
  next @1 :UInt32;
}

# Changes to the address space.

struct MapMemory {
  start @0 :UInt64;
  size @1 :UInt64;
  protection @2 :Int32;
  shared @3 :Bool;
  growsDown @4 :Bool;
  hasFile @5 :Bool;
  file @6 :UInt32;
  offset @7 :UInt64;
}

struct UnmapMemory {
  start @0 :UInt64;
  size @1 :UInt64;
}

struct ProtectMemory {
  start @0 :UInt64;
  size @1 :UInt64;
  protection @2 :Int32;
}

struct RemapMemory {
  fromStart @0 :UInt64;
  fromSize @1 :UInt64;
  toStart @2 :UInt64;
  toSize @3 :UInt64;
  keepSource @4 :Bool;
}

struct DiscardMemory {
  start @0 :UInt64;
  size @1 :UInt64;
  punchHole @2 :Bool;
}

struct WriteMemory {
  address @0 :UInt64;
  bytes @1 :Data;
}

struct CpuidSites {
  addresses @0 :List(UInt64);
}

# Changes to the task.

struct SetRegisters {
  general @0 :GeneralRegisters;
  extended @1 :ExtendedRegisters;  # Null if they stay as they are.
}

struct GeneralRegisters {
  rax @0 :UInt64;
  rbx @1 :UInt64;
  rcx @2 :UInt64;
  rdx @3 :UInt64;
  rsi @4 :UInt64;
  rdi @5 :UInt64;
  rbp @6 :UInt64;
  rsp @7 :UInt64;
  r8 @8 :UInt64;
  r9 @9 :UInt64;
  r10 @10 :UInt64;
  r11 @11 :UInt64;
  r12 @12 :UInt64;
  r13 @13 :UInt64;
  r14 @14 :UInt64;
  r15 @15 :UInt64;
  rip @16 :UInt64;
  rflags @17 :UInt64;
  fsBase @18 :UInt64;
  gsBase @19 :UInt64;
  cs @20 :UInt64;
  ss @21 :UInt64;
  ds @22 :UInt64;
  es @23 :UInt64;
  fs @24 :UInt64;
  gs @25 :UInt64;
}

struct ExtendedRegisters {
  struct Component {
    index @0 :UInt32;
    bytes @1 :Data;
  }
  mxcsr @0 :UInt32;
  components @1 :List(Component);
}

struct SetStackLimit {
  size @0 :UInt64;
}

struct PinToCore {
  core @0 :UInt32;
}

struct ExecutionHash {
  enum Kind {
    path @0;
    edges @1;
  }
  kind @0 :Kind;
  address @1 :UInt64;
  current @2 :UInt64;
  beforeReset @3 :UInt64;
}

struct CpuTime {
  nanoseconds @0 :UInt64;
}

# Mapped files.

struct OpenFile {
  file @0 :UInt32;
  content @1 :UInt32;
  path @2 :Data;
}

struct WriteFile {
  file @0 :UInt32;
  offset @1 :UInt64;
  bytes @2 :Data;
}

struct ResizeFile {
  file @0 :UInt32;
  size @1 :UInt64;
}

struct ClearFile {
  file @0 :UInt32;
  offset @1 :UInt64;
  size @2 :UInt64;
}

struct CloseFile {
  file @0 :UInt32;
}

# Output and checks.

struct Output {
  enum Channel {
    standardOutput @0;
    standardError @1;
  }
  channel @0 :Channel;
  bytes @1 :Data;
}

struct Digest {
  struct Span {
    start @0 :UInt64;
    sum @1 :UInt32;
  }
  low @0 :UInt64;
  high @1 :UInt64;
  spans @2 :List(Span);
}
