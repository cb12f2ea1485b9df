#pragma once

// The steps of checking one access, which the services of check_services.cpp are made of.

#include "check/full_checker.hpp"

namespace heddle::emulation::checking {

Record recordOf(const abi::Object& object, const abi::WorkItem* item, abi::Access access);

/// Reports what is wrong with an access. Returns the object to make it in, or null if it must not be made.
const abi::Object* admit(abi::WorkItem* item, const abi::Object* object, const std::byte* address, std::uint64_t bytes,
                         abi::Access access);

/// Gives an access to the race detector. An atomic or a volatile flag also acquires and releases.
void observe(abi::WorkItem* item, const abi::Object& object, std::byte* address, std::uint64_t bytes,
             abi::Access access, const std::byte* value);

// As in `abi::CheckServices`.
abi::Reading read(abi::WorkItem* item, const abi::Object* object, std::byte* address, abi::Access access);
abi::Reading update(abi::WorkItem* item, const abi::Object* object, std::byte* address, abi::Access access,
                    abi::Origin operand);
void fill(abi::WorkItem* item, const abi::Object* object, std::byte* to, abi::Access access, std::uint64_t bytes,
          std::uint32_t value, abi::Origin origin);

}  // namespace heddle::emulation::checking
