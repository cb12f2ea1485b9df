#pragma once

#include <memory>
#include <string>

#include "check_abi.hpp"
#include "compiler_protocol.hpp"
#include "toolchain/compiler_driver.hpp"

namespace heddle::emulation {

/// One compiled variant of a kernel, loaded into this process.
class NativeCode {
 public:
  NativeCode(const protocol::NativeRequest& request, const std::string& bitcode,
             const toolchain::Patience& patience = {});

  [[nodiscard]] const protocol::NativeReply& description() const { return description_; }

  /// Whether it runs whole groups in the vector engine, or else one work-item on a fiber.
  [[nodiscard]] bool isVectorized() const { return isVectorized_; }

  /// An `abi::Entry` or an `abi::Initializer`, as requested.
  template <class Function>
  [[nodiscard]] Function entry() const {
    return reinterpret_cast<Function>(entry_);
  }

  /// Null unless it was compiled for the full or the fast checker.
  [[nodiscard]] const abi::CheckTable* checkTable() const { return checkTable_; }

  /// The bytes of its shared object, whose file may be gone.
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  bool isVectorized_;
  std::string file_;
  std::shared_ptr<void> library_;
  void* entry_ = nullptr;
  const abi::CheckTable* checkTable_ = nullptr;
  protocol::NativeReply description_;
};

}  // namespace heddle::emulation
