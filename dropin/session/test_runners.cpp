#include "session/test_runners.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <heddle/error.hpp>

#include <fstream>
#include "exchange/settings.hpp"
#include "os/ending.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace heddle::dropin {
namespace {

/// What `nm` lists. A program that links GoogleTest statically does not export its functions.
std::string programsSymbols() {
  try {
    const os::TemporaryFolder folder;
    const std::filesystem::path list = folder.path() / "symbols";
    os::waitFor(os::start({"nm", "--portability", "--defined-only", std::filesystem::read_symlink("/proc/self/exe")},
                          {.log = list}));
    return "\n" + os::readFile(list);
  } catch (const std::exception&) {
    return "";
  }
}

template <class Function>
Function* functionOfProgram(const std::string& symbol) {
  if (void* exported = dlsym(RTLD_DEFAULT, symbol.c_str())) return reinterpret_cast<Function*>(exported);
  static const std::string& symbols = *new std::string(programsSymbols());
  const std::size_t line = symbols.find("\n" + symbol + " ");
  if (line == std::string::npos) return nullptr;
  // A line has the name, a letter for the type, and the address. The loader lists the program first.
  const char* address = symbols.c_str() + line + symbol.size() + std::string_view("\n T ").size();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<Function*>(_r_debug.r_map->l_addr + std::strtoull(address, nullptr, 16));
}

struct GoogleTest {
  /// How `testing::TestInfo` begins.
  struct Names {
    std::string suite;
    std::string test;
  };
  static constexpr int nonFatalFailure = 1;

  void* (*unitTest)() = functionOfProgram<void*()>("_ZN7testing8UnitTest11GetInstanceEv");
  const Names* (*currentTest)(void*) =
      functionOfProgram<const Names*(void*)>("_ZNK7testing8UnitTest17current_test_infoEv");
  void (*report)(int, const std::string&) = functionOfProgram<void(int, const std::string&)>(
      "_ZN7testing8internal30ReportFailureInUnknownLocationENS_14TestPartResult4TypeE"
      "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");

  [[nodiscard]] std::string runningTest() const {
    const Names* names =
        unitTest != nullptr && currentTest != nullptr && report != nullptr ? currentTest(unitTest()) : nullptr;
    return names != nullptr ? names->suite + "." + names->test : "";
  }
};

/// The plugin pytest_heddle names a file in it, and fails the test during which that grew.
constexpr const char* pytestVariable = "HEDDLE_PYTEST_ERRORS";

std::string testUnderPytest() {
  if (os::environmentVariable(pytestVariable).empty()) return "";
  // The name is followed by the phase, as in " (call)".
  const std::string test = os::environmentVariable("PYTEST_CURRENT_TEST");
  return test.substr(0, test.rfind(" ("));
}

/// CTest does not tell a test its name.
std::string commandUnderCTest() {
  if (os::environmentVariable(ctestVariable).empty()) return "";
  std::string words;
  std::getline(std::ifstream("/proc/self/cmdline"), words);
  std::ranges::replace(words, '\0', ' ');
  return words.substr(0, words.find_last_not_of(' ') + 1);
}

}  // namespace

std::string TestRunners::fail(const Finding& error) {
  static const GoogleTest google;
  static const std::string& command = *new std::string(commandUnderCTest());
  const std::string googlesTest = google.runningTest();
  const std::string pytestsTest = testUnderPytest();
  const std::string& test = !googlesTest.empty() ? googlesTest : (!pytestsTest.empty() ? pytestsTest : command);
  if (test.empty()) return "";
  std::vector<Finding>& told = told_[test];
  if (std::ranges::any_of(told, [&](const Finding& known) { return isSameDefect(known, error); })) return test;
  told.push_back(error);
  if (!googlesTest.empty()) {
    google.report(GoogleTest::nonFatalFailure, toString(error, false));
  } else if (!pytestsTest.empty()) {
    std::ofstream(os::environmentVariable(pytestVariable), std::ios::app) << toString(error, false);
  } else {
    std::fputs(toString(error, false).c_str(), stderr);
    os::failAtExit();
  }
  return test;
}

}  // namespace heddle::dropin
