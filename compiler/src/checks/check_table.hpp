#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instruction.h>

#include <set>
#include <vector>

#include "check_abi.hpp"
#include "common/memory_access.hpp"

namespace heddle::compiler {

/// Gathers a kernel's `abi::CheckTable`.
class CheckTableBuilder {
 public:
  explicit CheckTableBuilder(llvm::Function& kernel);

  [[nodiscard]] llvm::Function& kernel() const { return kernel_; }

  /// Each returns an index into the table.
  unsigned addProbe(llvm::Instruction& place, llvm::StringRef name = "", abi::AccessContext context = {});
  unsigned numberOf(llvm::Value& variable);

  /// Numbers the kernel's arguments and the module's variables. Call it while the debug information has their names.
  void addSharedVariables();
  void noteWrite(const llvm::Value* pointer);
  void noteUnknownWrite() { writesThroughUnknownPointers_ = true; }

  // For the fast checks. With `addsProbe`, the object's first read and first write get one.
  void noteAccess(const llvm::Value& object, const MemoryAccess& access, bool addsProbe);
  void noteStamping(const llvm::Value& object, abi::Stamping stamping, bool isWatched);
  [[nodiscard]] const llvm::Value* variableAt(std::size_t number) const { return (variables_.begin() + number)->first; }
  void emit();

  bool hasFences = false;
  bool hasSubGroupBarriers = false;

 private:
  struct Variable {
    std::string name;
    bool mayBeWritten = false;
    bool mayBeRead = false;
    std::array<std::optional<unsigned>, 2> firstAccess{};  // The probes of a read and of a write.
    abi::Stamping stamping = abi::Stamping::None;
    bool isWatched = false;
    bool hasVolatileStore = false;
    bool hasAtomic = false;
    bool hasPlainRead = false;
  };

  llvm::Constant* text(llvm::StringRef value);
  llvm::Constant* describe(llvm::Value& value, const Variable& variable);

  llvm::Function& kernel_;
  std::set<unsigned> barrierLines_;
  std::vector<llvm::Constant*> probes_;
  llvm::MapVector<llvm::Value*, Variable> variables_;
  bool writesThroughUnknownPointers_ = false;
};

}  // namespace heddle::compiler
