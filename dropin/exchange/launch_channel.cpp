// A message is its description's length, that description, and then each memory's contents as they are.

#include "exchange/launch_channel.hpp"

#include "exchange/container.hpp"

namespace heddle::dropin {
namespace {

constexpr std::string_view launchMagic = "HEDDLELA";
constexpr const char* socketName = "launches";

/// Empty if the program ended while it was sending.
std::optional<SentLaunch> receiveLaunch(const os::Socket& connection) {
  std::uint64_t length = 0;
  if (!connection.read(std::as_writable_bytes(std::span(&length, 1)))) return std::nullopt;
  std::string description(length, '\0');
  if (!connection.read(std::as_writable_bytes(std::span(description)))) return std::nullopt;
  const Json json = unseal(launchMagic, description, "a launch of the program");
  SentLaunch launch{json.at("kernel"), json.at("number"), json.at("sequence"), std::nullopt, json.at("refusal")};
  if (!json.contains("capture")) return launch;
  for (CapturedBytes& memory : launch.capture.emplace(toCapture(json.at("capture"), false)).memories) {
    if (!connection.read(memory.bytes)) return std::nullopt;
  }
  return launch;
}

}  // namespace

void sendLaunch(const std::filesystem::path& folder, const SentLaunch& launch) {
  Json json{
      {"kernel", launch.kernel}, {"number", launch.number}, {"sequence", launch.sequence}, {"refusal", launch.refusal}};
  if (launch.capture) json["capture"] = toJson(*launch.capture, false);
  const std::string description = seal(launchMagic, json);
  const std::uint64_t length = description.size();
  const os::Socket connection = os::Socket::connectTo(folder / socketName);
  connection.write(std::as_bytes(std::span(&length, 1)));
  connection.write(std::as_bytes(std::span(description)));
  for (const CapturedBytes& memory :
       launch.capture ? std::span(launch.capture->memories) : std::span<const CapturedBytes>())
    connection.write(memory.bytes);
  std::byte never{};
  std::ignore = connection.read({&never, 1});
}

LaunchReceiver::LaunchReceiver(const std::filesystem::path& folder)
    : listener_(os::Socket::listenAt(folder / socketName)) {}

void LaunchReceiver::serve(const std::function<void(SentLaunch)>& take) const {
  while (const std::optional<os::Socket> connection = listener_.accept()) {
    if (std::optional<SentLaunch> launch = receiveLaunch(*connection)) take(std::move(*launch));
  }
}

}  // namespace heddle::dropin
