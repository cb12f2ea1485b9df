#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace heddle::gpu {

/// A vendor's library. It is never unloaded, since drivers keep threads of their own.
class SharedLibrary {
 public:
  /// Throws `Error` to pass a library over.
  using Test = std::function<void(const SharedLibrary&)>;

  /// Takes the first of these that loads and passes the test, or only the one that the environment variable names.
  /// Throws `Error`, with the reason for each, if there is none.
  SharedLibrary(const char* variable, std::vector<std::string> candidates, const Test& test = nullptr);

  /// The file that the loader found.
  [[nodiscard]] std::filesystem::path path() const;

  [[nodiscard]] bool has(const char* name) const;

  /// Throws `Error` if the library lacks the function.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

 private:
  [[nodiscard]] void* find(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace heddle::gpu
