#include "os/socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <heddle/error.hpp>

namespace heddle::os {
namespace {

[[noreturn]] void failSocket(std::string_view action) {
  throw Error(fmt::format("cannot {} a socket: {}", action, std::generic_category().message(errno)));
}

/// A socket's address has room for 107 bytes, so it names its folder by a descriptor.
bool attach(int socket, const std::filesystem::path& path, decltype(&::connect) call) {
  const int folder = open(path.parent_path().c_str(), O_PATH | O_CLOEXEC);
  sockaddr_un address{AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", folder,
                   path.filename().string());
  const bool succeeded =
      folder >= 0 && TEMP_FAILURE_RETRY(call(socket, reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0;
  if (folder >= 0) close(folder);
  return succeeded;
}

}  // namespace

Socket Socket::listenAt(const std::filesystem::path& path) {
  Socket made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!attach(made.descriptor_, path, ::bind) || listen(made.descriptor_, SOMAXCONN) != 0) failSocket("listen at");
  return made;
}

Socket Socket::connectTo(const std::filesystem::path& path) {
  Socket made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!attach(made.descriptor_, path, ::connect)) failSocket("connect to");
  return made;
}

Socket::~Socket() {
  if (descriptor_ < 0) return;
  // A child that was forked meanwhile must not keep the connection open.
  stop();
  close(descriptor_);
}

std::optional<Socket> Socket::accept() const {
  const auto connection = static_cast<int>(TEMP_FAILURE_RETRY(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)));
  return connection >= 0 ? std::optional(Socket(connection)) : std::nullopt;
}

void Socket::stop() const { shutdown(descriptor_, SHUT_RDWR); }

void Socket::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) failSocket("write to");
    bytes = bytes.subspan(sent);
  }
}

bool Socket::read(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(descriptor_, bytes.data(), bytes.size(), MSG_WAITALL));
    if (got <= 0) return false;
    bytes = bytes.subspan(got);
  }
  return true;
}

}  // namespace heddle::os
