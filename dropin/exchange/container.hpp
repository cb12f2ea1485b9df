#pragma once

// What all of this folder's formats share.

#include <heddle/emulator.hpp>
#include <heddle/program.hpp>
#include <heddle/workload/capture.hpp>
#include <nlohmann/json.hpp>

namespace heddle::dropin {

using Json = nlohmann::json;

/// Eight bytes of `magic`, the format's version, the length, a checksum, and then CBOR.
std::string seal(std::string_view magic, const Json& contents);

/// Throws `Error`, naming `subject`, if the bytes are of another kind, of a later version, or cut short.
Json unseal(std::string_view magic, std::string_view bytes, const std::string& subject);

Json toJson(const Program& program);
Program toProgram(const Json& json);

/// Without their contents, a capture's memories have only their sizes, and come back as zeros.
Json toJson(const Capture& capture, bool withContents);
Capture toCapture(const Json& json, bool withContents);

/// An empty optional becomes JSON's null.
template <class T>
Json orNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
void getOptional(const Json& json, std::optional<T>& value) {
  if (!json.is_null()) value = json.get<T>();
}

}  // namespace heddle::dropin
