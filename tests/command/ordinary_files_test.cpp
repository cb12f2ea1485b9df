// Sources and names as users have them.

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using nlohmann::json;

/// A shell, a compiler, C, JSON, CSV and HTML each give some of it a meaning.
const std::string folder = "-mes données, 数据 <b>&\"$(x)%s\\";
const std::string quotedFolder = "'./" + folder + "'";

class OrdinaryFiles : public testing::TestWithParam<std::string> {
 protected:
  OrdinaryFiles() {
    const bool isOpenCl = GetParam() == "cl";
    writeScratch(folder + "/größe.h", "\xEF\xBB\xBF// Размер\r\n#define LAST \\\r\n  4\r\n");
    writeScratch(folder + "/k 1." + GetParam(),
                 std::string("\xEF\xBB\xBF#include \"größe.h\"\r\n// 合計 \xE9\r\n") +
                     (isOpenCl ? "kernel void k(global int* out) {" : "__global__ void k(int* out) {") +
                     "\r\n\t/* é */ out[LAST] = 7;\r\n}");
  }

  static std::string launch(int elements) {
    return " " + quotedFolder + "/'k 1'." + GetParam() + " --global 1 --arg 'int[" + std::to_string(elements) + "]=0'";
  }
};

TEST_P(OrdinaryFiles, GiveTheCleanFilesResultOnEachDevice) {
  for (const char* options : {"", " --device opencl:0", " --device opencl:0 --translate"}) {
    const CommandResult result = shell("heddle run" + launch(5) + " --dump out" + options);
    EXPECT_EQ(result.out, "out = 0, 0, 0, 0, 7\n") << options << result.err;
  }
}

TEST_P(OrdinaryFiles, AreNamedAsTheyAreInAFinding) {
  const CommandResult result = shell("heddle check" + launch(4) + " --json --sarif found.sarif");
  const json site = json::parse(result.out)["findings"][0]["sites"][0];
  EXPECT_THAT(site["file"].get<std::string>(), testing::EndsWith(folder + "/k 1." + GetParam()));
  EXPECT_EQ(site["line"], 4);
  EXPECT_THAT(result.err, mentions({"out[LAST] = 7;\n"}));
  EXPECT_TRUE(json::accept(readFile(scratchFolder() / "found.sarif")));
}

INSTANTIATE_TEST_SUITE_P(Each, OrdinaryFiles, testing::Values("cl", "cu"));

TEST(OrdinaryFile, InUtf16IsRefusedByThatName) {
  writeScratch("k.cl", std::string("\xFF\xFEk\0e\0r\0", 8));
  EXPECT_THAT(shell("heddle run k.cl --global 1").err, mentions({"UTF-16", "save it as UTF-8"}));
}

}  // namespace
}  // namespace heddle::test
