#pragma once

#include "checks/fast_objects.hpp"
#include "checks/passes.hpp"

namespace heddle::compiler {

/// Decides what the fast checks do to the stamps of each object, and notes that in the table.
class StampPlan {
 public:
  struct Treatment {
    abi::Stamping least = abi::Stamping::None;
    bool isOpen = false;  ///< The launch may ask for more.
    bool isWatched = false;
    std::uint64_t step = 16;  ///< Every access is made of aligned blocks this large.
  };

  StampPlan(CheckTableBuilder& table, const Accesses& accesses, const protocol::Variant& variant);

  /// For an access to local or global memory.
  [[nodiscard]] Treatment treatmentOf(const Pointees& pointees) const;

  [[nodiscard]] const protocol::FastCode& code() const { return code_; }

 private:
  bool unify(const Pointees& pointees);

  llvm::DenseMap<const llvm::Value*, Treatment> treatments_;  // By `memoryOf`.
  protocol::FastCode code_{.step = 16, .localGranule = sizeof(abi::Stamp)};
  bool isGeneral_;
};

}  // namespace heddle::compiler
