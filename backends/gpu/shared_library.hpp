#pragma once

#include <string>
#include <vector>

namespace heddle::gpu {

/// A vendor's library. It is never unloaded, since drivers keep threads of their own.
class SharedLibrary {
 public:
  /// Loads the first of these that it can, or the one that the environment variable names. Throws `Error`, with the
  /// reason for each, if there is none.
  SharedLibrary(const char* variable, std::vector<std::string> candidates);

  [[nodiscard]] bool has(const char* name) const;

  /// Throws `Error` if the library lacks the function.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

 private:
  [[nodiscard]] void* find(const char* name) const;

  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace heddle::gpu
