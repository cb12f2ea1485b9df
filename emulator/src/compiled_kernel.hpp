#pragma once

#include "check/checker_choice.hpp"
#include "check/fast_checker.hpp"
#include "compiled_module.hpp"
#include "explanation.hpp"
#include "run/launch_run.hpp"
#include "toolchain/described_kernel.hpp"

namespace heddle::emulation {

/// A kernel's arguments as its entry reads them, and the local memory that follows its static arrays.
struct ArgumentBlock {
  void addBytes(std::span<const std::byte> value) { bytes.insert(bytes.end(), value.begin(), value.end()); }
  void addWord(std::uint64_t word) { addBytes(std::as_bytes(std::span(&word, 1))); }
  void addLocal(std::uint64_t size);

  std::vector<std::byte> bytes;
  std::uint64_t localBytes = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> locals;  ///< The offset and the size of each.
};

/// Whether some groups of one launch can run one variant of a kernel's code, and the rest another.
inline bool canShareLaunch(const protocol::NativeReply& one, const protocol::NativeReply& other) {
  return one.needsToken == other.needsToken && one.staticLocalBytes == other.staticLocalBytes;
}

/// One kernel of a compiled module. compiled_kernel.cpp makes its launches, code_choice.cpp picks the variant of its
/// code, and checked_launch.cpp takes a launch through the two checkers.
class CompiledKernel : public toolchain::DescribedKernel,
                       public Runnable,
                       public std::enable_shared_from_this<CompiledKernel> {
 public:
  CompiledKernel(const std::shared_ptr<CompiledModule>& module, const protocol::Kernel& kernel,
                 const HostKernel* hostKernel);

  void prepare(const Range& range, const Launch& launch) override;
  [[nodiscard]] std::string source() const override;
  Outcome run(const Range& range, const Launch& launch) override;
  [[nodiscard]] bool isInstrumented() const override { return true; }

 private:
  struct Call {
    const Range& range;
    const Launch& launch;
    std::vector<std::uint64_t> terms;
    Explanation* explanation = nullptr;  ///< Null unless one is wanted.
  };

  struct Choice {
    const NativeCode* code = nullptr;  ///< Null if there is none for the launch.
    std::string reason;                ///< Why there is none, or why it is not the vector engine's.
    TieredCode* awaited = nullptr;     ///< The faster code, if that is only slow to compile.
  };

  /// Packs the arguments. No checker will see what the launch writes, so all that it may write counts as written.
  ArgumentBlock beginUnchecked(const NativeCode& code, const Call& call);
  Outcome runUnchecked(const Call& call);
  Outcome runAnalysed(const Call& call);
  void explain(const Explanation& explanation, const Outcome& outcome);
  [[nodiscard]] LaunchPlan planFor(const NativeCode& code, const Range& range, const Launch& launch,
                                   const ArgumentBlock& block) const;
  [[nodiscard]] ArgumentBlock pack(const NativeCode& code, const Launch& launch,
                                   const std::vector<std::uint64_t>& terms) const;

  /// The code for an unchecked launch, or for the full checker. `Engine::Vector` forbids falling back on fibers, unless
  /// the fast checker has already run the launch in the vector engine.
  Choice codeFor(const Call& call, bool followsFastChecker);
  Choice fastCodeFor(const Call& call, const protocol::Variant& variant);
  Choice suitedCode(const Call& call, protocol::Variant variant, bool mustWait);
  [[nodiscard]] bool areSeparate(const Launch& launch, std::span<const std::uint64_t> numbers) const;
  [[nodiscard]] protocol::Variant vectorVariantFor(const Call& call, protocol::Instrumentation instrumentation) const;
  [[nodiscard]] protocol::Variant fastVariantFor(const Call& call) const;

  Outcome runChecked(const Call& given);
  FastVerdict runFast(const NativeCode& code, const protocol::Variant& variant, const Call& call, bool isFirstTry);
  Outcome runFull(const Call& call, bool followsFastChecker);
  void nameSites(Footprint& footprint, const NativeCode& code);
  [[nodiscard]] VariableBindings bindingsFor(const Launch& launch, const ArgumentBlock& block) const;

  std::shared_ptr<CompiledModule> module_;
  std::atomic<std::chrono::nanoseconds> timeUnderFullChecker_{};

  // These are under `DeviceMemory::definednessMutex`.
  BackOff backOff_;
  BackOff parallelBackOff_;
  std::vector<std::uint64_t> watched_;  // What the last launch had to watch.
  std::uint64_t explainedLaunches_ = 0;
  std::string lastVerdict_;
};

}  // namespace heddle::emulation
