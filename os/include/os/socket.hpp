#pragma once

// A stream between two processes, through a socket in a folder. A failure throws `Error`.

#include <filesystem>
#include <optional>
#include <span>
#include <utility>

namespace heddle::os {

class Socket {
 public:
  static Socket listenAt(const std::filesystem::path& path);
  static Socket connectTo(const std::filesystem::path& path);

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  /// Waits for a connection. Empty once `stop` has been called, on any thread.
  [[nodiscard]] std::optional<Socket> accept() const;
  void stop() const;

  void write(std::span<const std::byte> bytes) const;

  /// False if the other side closes first.
  [[nodiscard]] bool read(std::span<std::byte> bytes) const;

 private:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace heddle::os
