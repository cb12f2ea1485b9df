#pragma once

#include <memory>
#include <string>

#include "compiler_protocol.hpp"

namespace heddle::emulation {

/// One compiled variant of a kernel, loaded into this process.
class NativeCode {
 public:
  NativeCode(const protocol::NativeRequest& request, const std::string& bitcode);

  [[nodiscard]] const protocol::NativeReply& description() const { return description_; }

  /// An `abi::Entry` or an `abi::Initializer`, as requested.
  template <class Function>
  [[nodiscard]] Function entry() const {
    return reinterpret_cast<Function>(entry_);
  }

 private:
  std::shared_ptr<void> library_;
  void* entry_ = nullptr;
  protocol::NativeReply description_;
};

}  // namespace heddle::emulation
