#pragma once

#include <list>
#include <unordered_map>

#include "cuda/heap.hpp"
#include "exchange/packing.hpp"

namespace heddle::dropin {

/// The device code that the program's files register as they load. Each is built when it is first needed.
class Programs {
 public:
  /// One file's device code. Relocatable units share the module of the first of them.
  struct Unit {
    explicit Unit(PackedProgram packed) : packed(std::move(packed)) {}

    PackedProgram packed;
    Unit* leader = this;  ///< The unit whose module holds this one.
    std::size_t number = 0;
    std::map<int, Module> modules;  ///< Each device has its own, and so its own variables.
    std::string script;             ///< The file of Python that loaded it.
  };

  struct Function {
    Unit* unit;
    std::string name;
    std::optional<Kernel> kernel;
    const Module* module = nullptr;
    std::optional<Buffer> plainLaunchFlag;  ///< Of <cooperative_groups.h>, if the module has it.
    std::optional<std::uint64_t> mostDynamicBytes;
    int carveout = cudaSharedmemCarveoutDefault;
    Extent cluster{};  ///< What its attributes require; 0 where they say nothing.
    bool allowsLargeClusters = false;
  };

  Programs(Session& session, Heap& heap) : session_(session), heap_(heap) {}

  Unit& add(PackedProgram packed);
  /// For a module of the driver's, which comes and goes while the program runs.
  Unit& load(PackedProgram packed);
  void remove(const Unit& loaded);
  const Module& moduleOf(Unit& unit, int device);

  void addFunction(Unit& unit, const void* stub, std::string name);
  void addVariable(Unit& unit, void* shadow, std::string name);

  /// Call it before the file's host-side variables are unmapped. Its kernels stay, for the destructors of static
  /// objects, until others take their place.
  void unload(const Unit& unit);

  /// Throws `CallFailure` for what is no kernel or no variable.
  Function& function(const void* stub, int device);
  Buffer variable(const void* shadow, int device);

  /// Tells the function's next launch whether it may use the grid's barrier.
  void setCooperative(const Function& function, bool isCooperative);

  /// The host sees a `__managed__` variable as its shadow, which these bring up to date around each launch.
  void sendManaged(int device);
  void fetchManaged(int device);

  /// Where a pointer into such a shadow leads on the device. Any other address stays.
  [[nodiscard]] std::uint64_t deviceAddressOf(std::uint64_t address, int device) const;

  /// Resets the variables to their initial values, except the managed ones, as on a GPU.
  void reset(int device);

  /// The language of the first file, which picks the device's profile.
  [[nodiscard]] Language language(Language ifNone = Language::Cuda) const {
    return units_.empty() ? ifNone : units_.front().packed.program.language();
  }
  [[nodiscard]] std::string architecture() const {
    return units_.empty() ? "" : architectureOf(units_.front().packed.program);
  }

  [[nodiscard]] bool hasUnitOfFirstRelease() const { return hasUnitOfFirstRelease_; }

 private:
  struct Variable {
    Unit* unit;
    std::string name;
    std::map<int, Buffer> buffers;
  };

  void requireSameLambdas(Unit& unit, int device);

  Session& session_;
  Heap& heap_;
  std::list<Unit> units_;
  std::list<Unit> loaded_;
  std::unordered_map<const void*, std::map<int, Function>> functions_;  // Each has an entry for device 0.
  std::unordered_map<const void*, Variable> variables_;
  std::vector<void*> managed_;
  bool hasUnitOfFirstRelease_ = false;
};

}  // namespace heddle::dropin
