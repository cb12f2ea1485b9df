// Wraps the calls by which the operating system touches a program's memory. On a page that the checks have closed they
// would fail, where the program's own access faults and goes on.

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "heap_blocks/heap_blocks.hpp"
#include "heap_blocks/next.hpp"

namespace heddle::dropin {
namespace {

std::atomic<TransferObserver> transferObserver = nullptr;

void announce(const void* bytes, std::uint64_t size, bool isWrite) {
  if (const TransferObserver observer = transferObserver; observer != nullptr && size > 0 && !isPausedHere())
    observer(reinterpret_cast<std::uintptr_t>(bytes), size, isWrite);
}

template <auto Function>
decltype(Function) announced(const char* name, const void* bytes, std::uint64_t size, bool isWrite) {
  announce(bytes, size, isWrite);
  return next<Function>(name);
}

template <auto Function>
decltype(Function) announcedParts(const char* name, const iovec* parts, int count, bool isWrite) {
  for (int i = 0; parts != nullptr && i < count; ++i) announce(parts[i].iov_base, parts[i].iov_len, isWrite);
  return next<Function>(name);
}

}  // namespace

void heddleObserveTransfers(TransferObserver observer) { transferObserver = observer; }

}  // namespace heddle::dropin

using heddle::dropin::announced;
using heddle::dropin::announcedParts;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t read(int file, void* to, size_t size) { return announced<read>("read", to, size, true)(file, to, size); }

ssize_t write(int file, const void* from, size_t size) {
  return announced<write>("write", from, size, false)(file, from, size);
}

ssize_t pread(int file, void* to, size_t size, off_t at) {
  return announced<pread>("pread", to, size, true)(file, to, size, at);
}

ssize_t pwrite(int file, const void* from, size_t size, off_t at) {
  return announced<pwrite>("pwrite", from, size, false)(file, from, size, at);
}

ssize_t pread64(int file, void* to, size_t size, off64_t at) {
  return announced<pread64>("pread64", to, size, true)(file, to, size, at);
}

ssize_t pwrite64(int file, const void* from, size_t size, off64_t at) {
  return announced<pwrite64>("pwrite64", from, size, false)(file, from, size, at);
}

ssize_t readv(int file, const iovec* parts, int count) {
  return announcedParts<readv>("readv", parts, count, true)(file, parts, count);
}

/// C++ streams write large blocks with it.
ssize_t writev(int file, const iovec* parts, int count) {
  return announcedParts<writev>("writev", parts, count, false)(file, parts, count);
}

ssize_t recv(int socket, void* to, size_t size, int flags) {
  return announced<recv>("recv", to, size, true)(socket, to, size, flags);
}

ssize_t send(int socket, const void* from, size_t size, int flags) {
  return announced<send>("send", from, size, false)(socket, from, size, flags);
}

size_t fread(void* to, size_t size, size_t count, FILE* file) {
  return announced<fread>("fread", to, size * count, true)(to, size, count, file);
}

size_t fwrite(const void* from, size_t size, size_t count, FILE* file) {
  return announced<fwrite>("fwrite", from, size * count, false)(from, size, count, file);
}

// A program built with _FORTIFY_SOURCE, which is Ubuntu's default, calls these where it knows the target's capacity.
// NOLINTBEGIN(readability-identifier-naming)

ssize_t __read_chk(int file, void* to, size_t size, size_t capacity) {
  return announced<__read_chk>("__read_chk", to, size, true)(file, to, size, capacity);
}

ssize_t __pread_chk(int file, void* to, size_t size, off_t at, size_t capacity) {
  return announced<__pread_chk>("__pread_chk", to, size, true)(file, to, size, at, capacity);
}

ssize_t __pread64_chk(int file, void* to, size_t size, off64_t at, size_t capacity) {
  return announced<__pread64_chk>("__pread64_chk", to, size, true)(file, to, size, at, capacity);
}

ssize_t __recv_chk(int socket, void* to, size_t size, size_t capacity, int flags) {
  return announced<__recv_chk>("__recv_chk", to, size, true)(socket, to, size, capacity, flags);
}

size_t __fread_chk(void* to, size_t capacity, size_t size, size_t count, FILE* file) {
  return announced<__fread_chk>("__fread_chk", to, size * count, true)(to, capacity, size, count, file);
}

// NOLINTEND(readability-identifier-naming)
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
