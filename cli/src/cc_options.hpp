#pragma once

#include <string>
#include <vector>

namespace heddle::cli {

using Words = std::vector<std::string>;

/// A command line of nvcc's or hipcc's, sorted by who needs each word.
struct CcOptions {
  /// A source, an object, or a word for the linker: their order matters.
  struct Input {
    std::string word;
    std::string language;  ///< From -x.
  };

  std::vector<Input> inputs;
  std::string output;
  std::string outputFolder;
  Words preprocessing;  ///< For the device's compile and the host's.
  Words host;
  Words dependencies;  ///< -MD and its kin.
  std::string standard = "17";
  std::string stage;  ///< -c, -E, -M or -MM; empty to link.
  bool isRelocatable = false;
  bool linksDeviceCode = false;  ///< -dlink
  bool isHip = false;
  bool isVerbose = false;
};

/// Throws `Error` for what it does not know, or cannot do.
CcOptions parseCcOptions(const Words& words);

/// Throws `Error` if the name is that of a vendor's library or of one of its headers.
void refuseVendorLibrary(const std::string& name);

}  // namespace heddle::cli
