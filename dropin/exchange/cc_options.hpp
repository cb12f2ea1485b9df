#pragma once

#include <heddle/program.hpp>
#include <string>
#include <vector>

namespace heddle::dropin {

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
  Words architectures;         ///< Such as sm_90 or gfx1100, in the order given.
  Words absentLibraries;       ///< The vendors' libraries that -l named, and that the link leaves out.
  std::string stage;           ///< -c, -E, -M or -MM; empty to link.
  std::string imageExtension;  ///< For -ptx and its kin, which make an image of the device code alone.
  bool isRelocatable = false;
  bool linksDeviceCode = false;  ///< -dlink
  bool makesArchive = false;     ///< -lib
  bool isHip = false;
  bool isVerbose = false;
  bool hasWideWaves = false;
  bool passesUnknownOptions = false;  ///< To the host's compiler.
};

/// Adds the words to what `options` has. Throws `Error` for what it does not know, or cannot do.
CcOptions parseCcOptions(const Words& words, CcOptions options = {});

/// The program, for the architecture that the options choose.
Program targeted(Program program, const CcOptions& options);

std::string defaultArchitecture(bool isHip);

/// Whether this is the name of a vendor's library that the emulator lacks, or of one of its headers.
bool isOfAbsentLibrary(std::string_view name);

}  // namespace heddle::dropin
